"""Every use of the private parts of Pulumi's SDK, each with its reason."""
