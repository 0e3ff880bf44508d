"""The entry point of the component package, for `pulumi package add`."""

from pulumi_onchange.plugin import serve

if __name__ == "__main__":
    serve()
