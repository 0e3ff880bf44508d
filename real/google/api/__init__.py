"""A stand-in for the REST APIs of Compute Engine and GKE, written by a model.

It imports nothing from `pulumi_onchange`, so that it is a witness against the catalog and the sandbox.
"""
