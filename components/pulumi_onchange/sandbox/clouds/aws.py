"""Amazon Web Services, as terraform-provider-aws presents it."""

import json
import zlib
from typing import Any

from ..behaviour import Behaviour, in_use, private_address
from ..providers import ProviderModel
from ..store import Record, State, Store

_ACCOUNT, _REGION = "123456789012", "us-east-1"


class Amazon(Behaviour):
    mirrors = {"tags": ("tagsAll",)}

    def make_up(self, output: str, record: Record) -> Any:
        service, _, kind = record.type.split(":")[1].partition("/")
        return {
            "arn": f"arn:aws:{service}:{_REGION}:{_ACCOUNT}:{kind}/{record.id}",
            "region": _REGION,
            "availabilityZone": f"{_REGION}a",
            "ownerId": _ACCOUNT,
        }.get(output)


class Instance(Amazon):
    def complete(self, record: Record, serial: int, store: Store) -> None:
        record.state.setdefault("privateIp", private_address(serial))

    def claims(self, record: Record) -> dict[str, str]:
        return in_use("address", [f"{record.state.get('subnetId')}/{record.state['privateIp']}"])


class Bucket(Amazon):
    id_is_name = True

    def identify(self, state: State, serial: int) -> str:
        return str(state.get("bucket") or f"{state.get('bucketPrefix', 'bucket-')}{serial}")

    def complete(self, record: Record, serial: int, store: Store) -> None:
        record.state.setdefault("bucket", record.id)


class LaunchTemplate(Amazon):
    """Each update makes a version, which is how an edit reaches the groups that follow the latest."""

    def complete(self, record: Record, serial: int, store: Store) -> None:
        record.state["latestVersion"] = record.state.get("latestVersion", 0.0) + 1

    def preview(self, planned: State) -> State:
        return planned | {"latestVersion": planned.get("latestVersion", 0.0) + 1}


def _find_image(args: State, store: Store) -> State:
    id = f"ami-{zlib.crc32(json.dumps(args, sort_keys=True).encode()):017x}"
    return {"id": id, "imageId": id}


def _policy_document(args: State, store: Store) -> State:
    text = json.dumps({"Version": "2012-10-17", "Statement": args.get("statements", [])}, sort_keys=True)
    return {"json": text, "minifiedJson": text}


PROVIDER = ProviderModel(
    credentials=("AWS_",),
    environment={"AWS_EC2_METADATA_DISABLED": "true"},
    behaviours={
        "aws:ec2/instance:Instance": Instance(),
        "aws:ec2/launchTemplate:LaunchTemplate": LaunchTemplate(),
        "aws:s3/bucket:Bucket": Bucket(),
        "aws:ec2/vpc:Vpc": Amazon(replaced_by=("cidrBlock", "region")),
        "aws:ec2/subnet:Subnet": Amazon(replaced_by=("vpcId", "cidrBlock", "availabilityZone", "region")),
        "aws:ec2/securityGroup:SecurityGroup": Amazon(replaced_by=("vpcId", "name", "description", "region")),
        "aws:ec2/keyPair:KeyPair": Amazon(replaced_by=("keyName", "publicKey", "region")),
        "aws:iam/role:Role": Amazon(replaced_by=("name", "path")),
        "aws:kms/key:Key": Amazon(replaced_by=("keyUsage", "customerMasterKeySpec", "multiRegion", "region")),
    },
    ordinary=Amazon(),
    lookups={
        "aws:ec2/getAmi:getAmi": _find_image,
        "aws:iam/getPolicyDocument:getPolicyDocument": _policy_document,
        "aws:index/getAvailabilityZones:getAvailabilityZones": lambda *_: {"names": [_REGION + z for z in "abc"]},
        "aws:index/getCallerIdentity:getCallerIdentity": lambda *_: {"id": _ACCOUNT, "accountId": _ACCOUNT},
        "aws:index/getPartition:getPartition": lambda *_: {"partition": "aws", "dnsSuffix": "amazonaws.com"},
        "aws:index/getRegion:getRegion": lambda *_: {"id": _REGION, "name": _REGION, "region": _REGION},
    },
    provider_replaced_by=("region",),
)
