from pulumi_onchange.sandbox.providers import GeneratedSdk, ProviderModel

PROVIDER = ProviderModel(credentials=("ACME_",), generated_sdk=GeneratedSdk())
