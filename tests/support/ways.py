"""The ways in behind one face, so that one test runs through all of them."""

import asyncio
import contextlib
import io
import json
import uuid

from flowhand.store.client import Store

# As docs/reference/http.md has them.
STATUS = {"invalid_request": 400, "not_found": 404, "conflict": 409, "too_large": 413, "rate_limited": 429}


class Way:
    """Whatever the way, `user` sees the replies as if on its topics."""

    def __init__(self, name, user, store, client):
        self.name, self._user, self._store, self._client = name, user, store, client
        self._name, self._session = user.home.split("/")
        self.readers = []

    async def submit(self, fields):
        if self.name == "mqtt":
            return await self._user.publish(fields, ending="call" if _is_call(fields) else "request")
        if self.name == "http":
            return await (self._call(**fields) if _is_call(fields) else self._chat(fields))
        payload = json.dumps({"userId": self._name, "sessionId": self._session, **fields})
        if self.name == "stream":
            return await self._store.redis.xadd(self._store.keys.requests, {"request": payload})
        return await self._store.redis.rpush(self._store.keys.queue, payload)

    async def call(self, op, **fields):
        request = {"op": op, "requestId": uuid.uuid4().hex, **fields}

        def results():
            return self._user.on(f"chat/{self._user.home}/result", request["requestId"])

        before = len(results())
        await self.submit(request)
        return (await self._user.until(lambda: results()[before:]))[0]

    async def _call(self, op, **fields):
        status, result = await self._client.call(op, **{"sessionId": self._session, **fields})
        if status != 200:
            result = {
                "requestId": fields["requestId"],
                **result,
                "ok": False,
                "error": _problem(status, result),
            }
        await self._see("result", result)

    async def _chat(self, payload):
        body = {"json": payload} if isinstance(payload, dict) else {"data": _file(payload), "headers": _TEXT}
        stream = await self._client.open(params={"sessionId": self._session}, **body)
        if (reply := stream.reply).status == 200:
            self.readers.append(asyncio.create_task(self._read(stream)))
            return
        problem = _problem(reply.status, await reply.json())
        envelope = {"requestId": (await reply.json()).get("requestId"), "attempt": 0}
        await self._event({"type": "error", **envelope, **problem})
        await self._event({"type": "done", **envelope, "status": "error", "error": problem})

    async def _read(self, stream):
        while event := await stream.next():
            if event != "heartbeat":
                await self._event(event)

    async def _event(self, event):
        for ending in ("events", "answer") if event["type"] == "done" else ("events",):
            await self._see(ending, event)

    async def _see(self, ending, payload):
        await self._user.see(f"chat/{self._name}/{self._session}/{ending}", payload)


_TEXT = {"Content-Type": "text/plain"}


def _file(payload):
    return io.BytesIO(payload.encode() if isinstance(payload, str) else payload)


def _is_call(fields):
    return isinstance(fields, dict) and "op" in fields


def _problem(status, body):
    assert status == STATUS[body["code"]], body
    return {"code": body["code"], "message": body["error"]}


@contextlib.asynccontextmanager
async def way_in(name, user, gateway):
    """`name` is mqtt, stream, list or http."""
    async with Store(user.settings) as store, gateway.client(user.home.partition("/")[0]) as client:
        way = Way(name, user, store, client)
        try:
            yield way
        finally:
            for reader in way.readers:
                reader.cancel()
            for reader in way.readers:
                with contextlib.suppress(asyncio.CancelledError):
                    await reader
