"""How each stand-in cloud behaves, by type token."""

from . import gcp, ibm, openstack

BEHAVIOURS = openstack.BEHAVIOURS | gcp.BEHAVIOURS | ibm.BEHAVIOURS
LOOKUPS = openstack.LOOKUPS
