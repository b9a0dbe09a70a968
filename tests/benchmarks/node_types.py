"""`python -m tests.benchmarks.node_types`: does a node with only its required properties work?

Each type of 20 popular packages is proposed through Flowhand with what `get-node-type` says must be set, and
deployed beside the others. Its credentials are then entered and it is enabled, as the proposal asks. It
passes if Node-RED logs no error as it starts, and the editor draws no triangle on it or its config nodes.
"""

import asyncio
import json
import os
import re
import socket
import tempfile
from collections import defaultdict

from flowhand.changes.drafting import FlowDrafts
from flowhand.errors import Failure
from flowhand.flows.diff import Patch
from flowhand.flows.graph import Graph, id_of
from flowhand.locales.catalogue import Locales
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.palette import LivePalette
from flowhand.protocol.ids import Conversation
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.tools.tool import ToolContext
from tests.benchmarks.node_samples import LEFT_OUT, NATIVE, PACKAGES, SAMPLES, addresses, credentials
from tests.support import npm, servers
from tests.support.browser import headless
from tests.support.tools import built_in

START_SECONDS = 0.5
ENGLISH = Locales().get("en-US")
ERROR = re.compile(r"\[error\] (?:\[([^:\]]+):[^\]]*\] )?(.*)")
# As the editor does before it draws. Null for a type that the editor does not know.
TRIANGLES = """ids => Object.fromEntries(ids.map(id => {
    const node = RED.nodes.node(id)
    return [id, node.type === "unknown" ? null : RED.editor.validateNode(node) ? [] : node.validationErrors]
}))"""


class Trial:
    def __init__(self, server, nodered, port):
        self.server, self.nodered, self.port = server, nodered, port
        self.palette = LivePalette(nodered)
        self.drafts = FlowDrafts(nodered, self.palette, Redactor())
        self.tool = built_in(nodered=nodered, palette=self.palette)["get-node-type"]
        # The deployed node of each type, and why a type failed.
        self.ids, self.faults = {}, defaultdict(list)

    async def make(self, kind):
        """Its config nodes come first, and are shared with later types."""
        if kind in self.ids:
            return self.ids[kind]
        self.ids[kind] = None
        context = ToolContext(Conversation("ann", "bench"), ENGLISH)
        told = await self.tool.run(context, {"type": kind})
        node = {"id": "it", "type": kind}
        for name in told["mustBeSet"]:
            if name in told["configs"]:
                node[name] = await self.make(told["configs"][name]["type"])
            elif name in SAMPLES.get(kind, {}):
                node[name] = SAMPLES[kind][name]
        node |= addresses(self.port).get(kind, {})
        try:
            draft = await self.drafts.create([node], kind, ENGLISH)
        except Failure as refusal:
            self.faults[kind].append(f"refused: {' '.join(ENGLISH.problem(refusal).message.split())[:300]}")
            return None
        await self.deploy(kind, Patch.from_json(draft.action["patch"]))
        return self.ids[kind]

    async def deploy(self, kind, patch):
        before = await self.nodered.flows()
        nodes, known = patch.apply(before.nodes), set(map(id_of, before.nodes))
        new = [node for node in nodes if id_of(node) not in known]
        for node in new:
            node.pop("d", None)
            if secrets := credentials(self.port).get(node["type"]):
                node["credentials"] = secrets
        logged = len(self.server.log)
        await self.nodered.deploy(nodes, before.rev, kind="nodes")
        while self.server.process.poll() is None and "Started" not in self.server.log[logged:]:
            if "Waiting for missing types" in self.server.log[logged:]:
                break
            await asyncio.sleep(0.05)
        await asyncio.sleep(START_SECONDS)
        log, own = self.server.log[logged:], {"", *(node["type"] for node in new)}
        self.faults[kind] += [f"logs: {said[:200]}" for source, said in ERROR.findall(log) if source in own][
            :2
        ]
        if self.server.process.poll() is None and "Started" in log:
            self.ids[kind] = next(id_of(node) for node in new if node["type"] == kind)
        else:
            self.faults[kind].append("stops Node-RED")
            self.server.stop()
            (self.server.folder / "flows.json").write_text(json.dumps(before.nodes))
            await asyncio.to_thread(self.server.start)
            await asyncio.sleep(5)

    async def open_editor(self):
        graph = Graph((await self.nodered.flows()).nodes)
        made = {key: kind for kind, key in self.ids.items() if key}
        async with headless() as browser:
            page = await browser.open(self.server.url)
            await page.wait_for_function(
                "id => window.RED?.nodes?.node(id)", arg=[*made][-1], timeout=120_000
            )
            await page.wait_for_selector("#red-ui-loading-progress", state="hidden")
            triangles = await page.evaluate(TRIANGLES, list(made))
        for key, kind in made.items():
            if triangles[key] != []:
                self.faults[kind].append(f"triangle: {'; '.join(triangles[key] or ['unknown type'])[:200]}")
        own = {kind for kind, faults in self.faults.items() if faults}
        for key, kind in made.items():
            behind = {config["type"] for config in graph.configs_behind([graph.by_id[key]])} - {kind}
            self.faults[kind] += [f"its {config} fails" for config in sorted(behind & own)]


def node_red(folder):
    server = servers.NodeRed(folder, editorTheme={"tours": False})
    server.variables = os.environ | {"HOME": folder}
    for name, version in PACKAGES.items():
        link = server.folder / "node_modules" / name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(npm.installed(name, version, NATIVE.get(name)) / "node_modules" / name)
    return server


async def main():
    # Stands for every system: it takes connections and never answers.
    with (
        socket.create_server(("127.0.0.1", 0), backlog=1000) as silent,
        tempfile.TemporaryDirectory() as folder,
        node_red(folder) as server,
    ):
        async with NodeRed(Settings(nodered_url=server.url)) as nodered:
            trial = Trial(server, nodered, silent.getsockname()[1])
            for broken in (each for each in await nodered.node_sets() if each.error):
                raise SystemExit(f"{broken.id} did not load: {broken.error}")
            kinds = [kind for kind in await trial.palette.get() if kind.module in PACKAGES]
            kinds = [kind for kind in kinds if kind.name not in LEFT_OUT]
            for kind in kinds:
                await trial.make(kind.name)
            await trial.open_editor()
    report(kinds, trial.faults)


def report(kinds, faults):
    def row(label, names):
        passed = sum(not faults[name] for name in names)
        print(f"| {label} | {passed} of {len(names)} | {passed / len(names):.1%} |")

    print("| Package | Types that pass | Share |\n|---|---|---|")
    for name, version in PACKAGES.items():
        row(f"{name} {version}", [kind.name for kind in kinds if kind.module == name])
    row("All", [kind.name for kind in kinds])
    print("\nFailed:", *(f"- {name}: {' / '.join(why)}" for name, why in faults.items() if why), sep="\n")
    print("\nLeft out:", *(f"- {name}: {why}" for name, why in LEFT_OUT.items()), sep="\n")


if __name__ == "__main__":
    asyncio.run(main())
