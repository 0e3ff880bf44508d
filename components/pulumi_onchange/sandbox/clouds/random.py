"""The `random` provider. Its values follow from a serial number, so they are fit only for a rehearsal."""

import base64
import string
import uuid
from collections.abc import Callable
from random import Random

from ..behaviour import Behaviour
from ..providers import ProviderModel
from ..store import Record, State, Store

Draw = Callable[[State, Random], State]
_LETTERS = {"lower": string.ascii_lowercase, "upper": string.ascii_uppercase, "numeric": string.digits}


class Drawn(Behaviour):
    """Drawn once, and drawn again when any input changes."""

    modelled = True
    id_prefix = "random/"

    def __init__(self, draw: Draw, id_output: str = "") -> None:
        super().__init__(replaced_by=("*",))
        self._draw, self._id_output = draw, id_output

    def identify(self, state: State, serial: int) -> str:
        return str(self._draw(state, Random(serial)).get(self._id_output) or serial)

    def complete(self, record: Record, serial: int, store: Store) -> None:
        record.state |= self._draw(record.state, Random(serial))


def _text(inputs: State, dice: Random) -> State:
    letters = "".join(own for flag, own in _LETTERS.items() if inputs.get(flag, True))
    letters += inputs.get("overrideSpecial", "!@#$%&*") if inputs.get("special", True) else ""
    return {"result": "".join(dice.choices(letters, k=int(inputs["length"])))}


def _id(inputs: State, dice: Random) -> State:
    drawn, prefix = dice.randbytes(int(inputs["byteLength"])), inputs.get("prefix", "")
    return {
        "hex": prefix + drawn.hex(),
        "dec": f"{prefix}{int.from_bytes(drawn)}",
        "b64Std": prefix + base64.b64encode(drawn).decode(),
        "b64Url": prefix + base64.urlsafe_b64encode(drawn).decode().rstrip("="),
    }


def _bytes(inputs: State, dice: Random) -> State:
    drawn = dice.randbytes(int(inputs["length"]))
    return {"hex": drawn.hex(), "base64": base64.b64encode(drawn).decode()}


def _pet(inputs: State, dice: Random) -> State:
    words = ["".join(dice.choices(string.ascii_lowercase, k=6)) for _ in range(int(inputs.get("length", 2)))]
    return {"_pet": inputs.get("separator", "-").join(filter(None, [inputs.get("prefix"), *words]))}


def _integer(inputs: State, dice: Random) -> State:
    return {"result": float(dice.randint(int(inputs["min"]), int(inputs["max"])))}


def _shuffle(inputs: State, dice: Random) -> State:
    shuffled = dice.sample(inputs["inputs"], len(inputs["inputs"]))
    count = int(inputs.get("resultCount", len(shuffled)))
    return {"results": (shuffled * count)[:count]}


def _uuid(inputs: State, dice: Random) -> State:
    return {"result": str(uuid.UUID(bytes=dice.randbytes(16), version=4))}


PROVIDER = ProviderModel(
    behaviours={
        "random:index/randomString:RandomString": Drawn(_text, "result"),
        "random:index/randomPassword:RandomPassword": Drawn(_text),
        "random:index/randomId:RandomId": Drawn(_id, "b64Url"),
        "random:index/randomBytes:RandomBytes": Drawn(_bytes),
        "random:index/randomPet:RandomPet": Drawn(_pet, "_pet"),
        "random:index/randomInteger:RandomInteger": Drawn(_integer),
        "random:index/randomShuffle:RandomShuffle": Drawn(_shuffle),
        "random:index/randomUuid:RandomUuid": Drawn(_uuid, "result"),
    },
    ordinary=Behaviour(replaced_by=("*",)),
)
