"""What a scenario may ask of a cloud. Servers go by their names, and so do images, flavors and networks."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, TypedDict

SERVER = "openstack:compute/instance:Instance"


@dataclass(frozen=True)
class Server:
    id: str
    status: str
    image: str
    """Of its root disk, wherever that is."""
    flavor: str
    user_data_sha1: str
    metadata: dict[str, str]
    ports: dict[str, str]
    """Each port's address, by its id."""
    volumes: dict[str, int]
    """Each data volume's size, by its id."""
    floating_ips: list[str]
    security_groups: list[str]
    """The ids of those on its ports, other than the project's default."""

    @property
    def belongings(self) -> object:
        """What must outlive it."""
        return self.ports, self.volumes, self.floating_ips


Verb = Literal["create", "delete", "rebuild", "restart"]


class Action(NamedTuple):
    server: str
    verb: Verb


class ImportIds(TypedDict):
    server: str
    ports: dict[str, str]
    volumes: dict[str, str]


class Witness(Protocol):
    def servers(self) -> dict[str, Server]:
        """Fails if two have one name."""

    def new_actions(self) -> list[Action]:
        """What was done to servers since the last call, in order. A create counts from when it ended."""

    def image_id(self, name: str) -> str: ...

    def missing_id(self) -> str:
        """One that looks right and names nothing."""

    def flavor_id(self, name: str) -> str: ...

    def network_id(self, name: str) -> str: ...

    def make_network(self) -> str:
        """Gives the id of a new network, 192.0.2.0/24, on which no other test takes addresses."""

    def make_floating_ip(self) -> str: ...

    def make_security_group(self) -> str: ...

    def make_flavor(self) -> str:
        """Gives the name of a new flavor, like `small`."""

    def delete_flavor(self, name: str) -> None: ...

    def make_server(self, name: str, *, volume_backed: bool = False, data_volume: bool = False) -> ImportIds:
        """A `small` server of `image-a`, with user data and a port on `private`. Each volume has 1 GB."""

    def rebuild(self, name: str, image: str) -> None: ...

    def failing_build(self, name: str) -> AbstractContextManager[None]:
        """The cloud accepts the server, and then leaves it in ERROR."""

    def locked(self, name: str) -> AbstractContextManager[None]:
        """The cloud refuses to resize or rebuild the server."""

    def slow_build(self, name: str) -> AbstractContextManager[None]:
        """The cloud accepts the server, and its provider hears no more until the block ends."""
