"""A real Node-RED with real workers, and what a user and an editor do with them."""

import asyncio
import json
import uuid

import aiohttp

SECRET = "sk-live-9fQ2xT7bL0aZ81mN44pV"


def node(id, type, z="t1", wires=((),), **more):
    return {"id": id, "type": type, "z": z, "x": 100, "y": 100, "wires": [list(p) for p in wires], **more}


def function(id, func="return msg;", **more):
    return node(id, "function", func=func, outputs=1, **more)


def inject(id, to, **more):
    return node(id, "inject", wires=[[to]], props=[{"p": "payload"}], payload="1", payloadType="num", **more)


def debug(id, **more):
    return node(id, "debug", wires=(), **{"active": True, "tosidebar": True, "complete": "payload", **more})


def tab(id, label, **more):
    return {"id": id, "type": "tab", "label": label, **more}


def two_tabs():
    return [
        tab("t1", "Garage"),
        inject("go", "work"),
        function("work", "msg.payload = 'old'; return msg;", wires=[["out"]]),
        debug("out"),
        tab("t2", "Boiler"),
        inject("tick", "count", z="t2"),
        function("count", "context.set('n', (context.get('n') || 0) + 1); flow.set('seen', 7);", z="t2"),
    ]


def new_flow(**function_settings):
    return [inject("a", "b"), function("b", wires=[["c"]], **function_settings), debug("c")]


def setting(node_id, **properties):
    return {"op": "set", "nodeId": node_id, "properties": properties}


async def eventually(look, seconds=60):
    """For what Node-RED and Redis announce to nobody."""
    async with asyncio.timeout(seconds):
        while not (found := await look()):
            await asyncio.sleep(0.05)
    return found


class Admin:
    """Somebody at the editor."""

    def __init__(self, server):
        self.server = server

    async def request(self, method, path, body=None, **headers):
        headers = {"Node-RED-API-Version": "v2", "Accept": "application/json", **headers}
        async with aiohttp.request(method, self.server.url + path, json=body, headers=headers) as reply:
            assert reply.status < 300, await reply.text()
            return await reply.json() if reply.content_type == "application/json" else None

    async def flows(self):
        return (await self.request("GET", "/flows"))["flows"]

    async def node(self, node_id):
        return next((each for each in await self.flows() if each["id"] == node_id), None)

    async def deploy(self, flows, kind="flows"):
        async with aiohttp.ClientSession() as http, http.ws_connect(f"{self.server.url}/comms") as comms:
            await comms.send_json({"subscribe": "notification/runtime-state"})
            await comms.receive_json(timeout=60)
            await self.request("POST", "/flows", {"flows": flows}, **{"Node-RED-Deployment-Type": kind})
            while "notification/runtime-deploy" not in await comms.receive_str(timeout=60):
                pass

    async def edit(self, node_id, **properties):
        await self.deploy(
            [each | properties if each["id"] == node_id else each for each in await self.flows()]
        )

    async def press(self, node_id):
        await self.request("POST", f"/inject/{node_id}")

    async def context(self, path):
        return {
            name: v["msg"] for name, v in (await self.request("GET", f"/context/{path}"))["memory"].items()
        }

    async def shows(self, path, name, value):
        async def look():
            return (await self.context(path)).get(name) == value

        await eventually(look)

    @property
    def deploys(self):
        return self.server.log.count("Updated flows")


class Chat:
    """One conversation of one user."""

    def __init__(self, user, name="ann"):
        self.user, self.to = user, f"{name}/{uuid.uuid4().hex[:8]}"

    async def call(self, op, **fields):
        return await self.user.call(op, self.to, **fields)

    async def ask(self, message, **fields):
        return await self.user.ask(message, self.to, **fields)

    async def attempt(self, tool, /, **parameters):
        return await self.call("execute-tool", toolName=tool, parameters=parameters)

    async def tool(self, tool, /, **parameters):
        result = await self.attempt(tool, **parameters)
        assert result["ok"], result
        return json.loads(result["result"])

    async def update(self, *changes, id="t1"):
        return await self.tool("update-flow", id=id, changes=changes)

    async def decide(self, verb, proposal, **fields):
        return await self.call(verb, proposalId=proposal["proposalId"], **fields)

    async def outcome(self, verb, proposal):
        """The status, or the error's code."""
        result = await self.decide(verb, proposal)
        print(result)  # Shown if the test fails.
        return result["status"] if result["ok"] else result["error"]["code"]

    async def status(self, proposal):
        return (await self.decide("proposals", proposal))["proposals"][0]["status"]

    async def sees(self, proposal, status):
        async def look():
            return await self.status(proposal) == status

        await eventually(look)
