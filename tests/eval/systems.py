"""The connectors' cases as tasks. Each runs against its real system, on the real clock."""

import contextlib

from tests.connectors import dashboard, home_assistant, logs, notify, plc
from tests.eval import fence
from tests.eval.task import Task
from tests.support.servers import free_port

SYSTEMS = {
    "home-assistant": home_assistant,
    "dashboard": dashboard,
    "plc": plc,
    "logs": logs,
    "notify": notify,
}
ON_SYSTEMS = {
    case.name: Task(case.name, name, case.language, case.sentence, case=case)
    for name, system in SYSTEMS.items()
    for case in system.CASES
}


class SystemBench:
    """What a run needs of a `Bench`."""

    def __init__(self, world):
        self._world, self.nodered, self.filled = world, world.nodered, world.filled
        self.no_model = f"http://127.0.0.1:{free_port()}"

    def refusal(self, nodes):
        """Logs write files, and a webhook is called."""
        own = [node for node in nodes if node.get("type") not in ("file", "file in")]
        return fence.refusal(own, self._world.broker.port, self._world.names.get("api"))

    async def prepare(self, task):
        await self._world.clear()
        if connected := getattr(SYSTEMS[task.kind], "connected", None):
            await connected(self._world)

    async def judge(self, task):
        try:
            await task.case.check(self._world)
        except (AssertionError, TimeoutError) as error:
            return f"the system did not do it: {error!r}"
        return None

    async def fault(self):
        return None if self.nodered.answers() else "Node-RED does not answer"

    async def clear(self):
        self._world.heard.clear()


@contextlib.asynccontextmanager
async def system_bench(name, folder):
    async with SYSTEMS[name].running(folder / name) as world:
        yield SystemBench(world)
