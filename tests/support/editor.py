"""Uses the chat flow as someone in the Node-RED editor does."""

from collections import deque

import aiohttp

ASK_NODE = "f10a11d000000004"
_EVENTS_NODE = "f10a11d000000007"


class Editor:
    def __init__(self, url, token=None):
        self.url = url
        self._token = token
        self.statuses = []
        self._debug = deque()
        self._connected = False

    async def __aenter__(self):
        self._http = aiohttp.ClientSession(raise_for_status=True)
        self._comms = await self._http.ws_connect(f"{self.url}/comms")
        if self._token:
            await self._comms.send_json({"auth": self._token})
            assert await self._comms.receive_json() == {"auth": "ok"}
            self._http.headers["Authorization"] = f"Bearer {self._token}"
        await self._comms.send_json({"subscribe": "status/#"})
        while not self._connected:
            await self._receive()
        return self

    async def __aexit__(self, *_):
        await self._comms.close()
        await self._http.close()

    async def ask(self, payload, **more):
        props = [{"p": name, "v": value, "vt": "str"} for name, value in {"payload": payload, **more}.items()]
        async with self._http.post(f"{self.url}/inject/{ASK_NODE}", json={"__user_inject_props__": props}):
            pass

    async def debug(self):
        """The next line of the sidebar, as the node's name and the text."""
        while not self._debug:
            await self._receive()
        return self._debug.popleft()

    async def answer(self):
        """What the sidebar shows up to the whole answer or an error."""
        shown = [await self.debug()]
        while shown[-1][0] == "Answer so far":
            shown.append(await self.debug())
        return shown

    async def _receive(self):
        for frame in await self._comms.receive_json(timeout=120):
            if frame["topic"] == "debug":
                self._debug.append((frame["data"].get("name"), frame["data"]["msg"]))
            elif frame["topic"] == f"status/{_EVENTS_NODE}":
                self._connected = frame["data"].get("fill") == "green"
            elif frame["topic"].startswith("status/"):
                self.statuses.append(frame["data"].get("text"))
