import asyncio
import threading
from types import SimpleNamespace

import pulumi

from pulumi_onchange.runtime.sdk_patches import monitor, sdk_internals


def test_notes_that_come_during_a_save_share_the_next_and_none_goes_on_before_it_is_saved(monkeypatch):
    sent, has_begun, may_end = [], threading.Event(), threading.Event()

    def save(request):
        has_begun.set()
        may_end.wait()
        sent.append(set(request.outputs))

    async def urn():
        return "urn:pulumi:dev::fleet::pulumi:pulumi:Stack::fleet-dev"

    stub = SimpleNamespace(RegisterResource=SimpleNamespace(future=lambda request: None), RegisterResourceOutputs=save)
    monkeypatch.setattr(monitor.settings, "get_monitor", lambda: stub)
    monkeypatch.setattr(pulumi.runtime, "get_root_resource", lambda: SimpleNamespace(urn=SimpleNamespace(future=urn)))
    monkeypatch.setattr(sdk_internals, "is_in_main_module", lambda: True)
    watched, noted = monitor.Monitor(), {}

    async def note(member):
        noted[member] = "replace"
        await watched.add_outputs(dict(noted))
        assert member in sent[-1]

    async def update():
        first = asyncio.create_task(note("first"))
        await asyncio.to_thread(has_begun.wait)
        others = asyncio.gather(*(note(f"n{index}") for index in range(50)))
        await asyncio.sleep(0)
        may_end.set()
        await asyncio.gather(first, others)

    asyncio.run(update())
    assert sent == [{"first"}, set(noted)]
