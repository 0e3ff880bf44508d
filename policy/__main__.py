from pulumi_onchange.policy.pack import serve

serve()
