"""The pools that a pool takes the place of."""

from .prior.state import PriorComponent, Stored


def predecessors(prior: PriorComponent, member: str, token: str, deployed: Stored | None) -> list[Stored]:
    """The deployed one, and the one that the member had under another name.

    A program cannot see a pool whose successor has the same URN. Only the record and the notes tell of that one.
    """
    home, name = prior.homes.get(member, prior.component), prior.of_member(member).name
    names = [name] if name else [entry.name for entry in prior.record.members.values()]
    renamed = (prior.stack.child(home, (token, one)) for one in names) if home else ()
    return list(dict.fromkeys(filter(None, (deployed, *renamed))))
