"""The names of the images that machines have, or are to get, by id."""

from collections.abc import Iterable, Mapping

from ..catalog import Catalog
from ..common import paths, urns
from ..plan.prior import record
from ..pulumi_io import Resource, values
from ..pulumi_io.model import Values


def names(resources: Iterable[Resource], catalog: Catalog, planned: Mapping[str, Values] = {}) -> dict[str, str]:
    """`planned` has the outputs that components would have after an update."""
    found: list[tuple[object, object]] = []
    components = list(planned.values())
    for resource in resources:
        facts = catalog.get(resource.type)
        if urns.is_component(resource.type):
            components.append(resource.outputs)
        elif facts and (finder := facts.image_name) and finder.output and not resource.init_errors:
            found.append((values.at(resource.outputs, paths.parse(finder.path)), resource.outputs.get(finder.output)))
    found += (entry for outputs in components for entry in record.image_names(outputs).items())
    texts = ((id, name) for id, name in found if isinstance(id, str) and isinstance(name, str))
    return {id: name for id, name in texts if name not in ("", id) and not any(map(values.is_hidden, (id, name)))}
