"""A real `flowhand serve`, and a client for it.

with Gateway(folder, settings) as gateway:  # The settings of `pool` or `shared`.
    async with gateway.client("ann") as ann:
        done = (await ann.chat("hello"))[-1]
"""

import asyncio
import json
import uuid
from urllib.parse import quote

import aiohttp

from flowhand.gateway.routes import CALL_ROUTES
from tests.support import forked
from tests.support.servers import Server
from tests.support.worker import PATIENCE, environment


class Gateway(Server):
    """`tokens` has one for each of `users`, and for `*`. `extra` is as for a worker."""

    def __init__(self, folder, settings, users=("owner", "ann", "bob"), **extra):
        super().__init__(folder)
        self.tokens = {user: uuid.uuid4().hex for user in (*users, "*")}
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = ["serve"]
        tokens = ",".join(f"{user}={token}" for user, token in self.tokens.items())
        self.variables = environment(settings, **{"http_port": self.port, "http_tokens": tokens, **extra})

    def launch(self):
        return forked.start(self.command, self.variables, self.folder / "log", self.folder)

    def page(self, user="owner"):
        """The address that logs a browser in."""
        return f"{self.url}/#token={self.tokens[user]}"

    def client(self, user, **headers):
        """A user with no token of their own is named with the token of `*`."""
        named = {} if user in self.tokens else {"X-Flowhand-User": quote(user, safe="")}
        return Client(self.url, self.tokens.get(user, self.tokens["*"]), **named, **headers)


class Client:
    def __init__(self, url, token, **headers):
        self.replies = []
        self.http = aiohttp.ClientSession(
            f"{url}/ai-sidebar/",
            headers={"Authorization": f"Bearer {token}", **headers},
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_read=PATIENCE),
            read_bufsize=2**22,
        )

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        for reply in self.replies:
            reply.close()
        await self.http.close()

    async def request(self, method, path, **options):
        """The status and the JSON."""
        async with self.http.request(method, path, **options) as reply:
            return reply.status, await reply.json()

    async def call(self, op, **fields):
        """The status and the JSON, from the route of `op`."""
        method, path, _ = CALL_ROUTES[op]
        path = path[1:].replace("{sessionId:path}", quote(fields.get("sessionId", "default"), safe=""))
        return await self.request(method, path, **{"params" if method == "GET" else "json": fields})

    async def open(self, path="stream-chat", last=None, **options):
        method, headers = "POST" if path == "stream-chat" else "GET", {"Last-Event-ID": last} if last else {}
        self.replies.append(reply := await self.http.request(method, path, **{"headers": headers, **options}))
        return Stream(reply)

    async def chat(self, message, **fields):
        """All events of a turn."""
        return await (await self.open(json={"message": message, **fields})).rest()


class Stream:
    def __init__(self, reply):
        self.reply = reply
        self.last_id = None

    async def next(self):
        """The next event, "heartbeat", or None when the stream has ended."""
        assert self.reply.status == 200, await self.reply.text()
        if not (frame := await self.reply.content.readuntil(b"\n\n")):
            return None
        if frame == b": heartbeat\n\n":
            return "heartbeat"
        id_line, data_line = frame.decode().removesuffix("\n\n").split("\n")
        self.last_id = id_line.removeprefix("id: ")
        return json.loads(data_line.removeprefix("data: "))

    async def until(self, type):
        """The events up to the first of this type, or to the end."""
        events = []
        async with asyncio.timeout(PATIENCE):
            while not (events and events[-1]["type"] == type) and (event := await self.next()):
                events += [] if event == "heartbeat" else [event]
        return events

    async def rest(self):
        return await self.until(None)
