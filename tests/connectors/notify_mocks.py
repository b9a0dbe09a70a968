"""Loopback stand-ins for Telegram's Bot API, webhooks, Home Assistant's websocket and a mail server."""

import asyncio
import base64
import email
import email.policy
import json

from aiohttp import web

from tests.support.servers import free_port

PHONE = "mobile_app_pixel"
_HOME = {
    "get_config": {"state": "RUNNING", "components": [], "version": "2026.12.3"},
    "get_services": {"notify": {PHONE: {}}, "persistent_notification": {"create": {}}},
    "get_states": [
        {"entity_id": "sensor.t7", "state": "4", "attributes": {"friendly_name": "Freezer temperature"}}
    ],
    "auth/current_user": {"is_admin": True},
    "call_service": {"context": {}},
}


class Mocks:
    def __init__(self):
        self.port, self.smtp_port, self.closed_port = free_port(), free_port(), free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        # Telegram's parameters; (path, body, headers); (action, data); (login, recipients, message).
        self.chats, self.posts, self.actions, self.mails = [], [], [], []
        self.is_refusing = False

    async def __aenter__(self):
        app = web.Application()
        app.router.add_route("*", "/bot{token}/{method}", self._telegram)
        app.router.add_get("/api/websocket", self._home_assistant)
        app.router.add_post("/{path:.*}", self._hook)
        self._runner = web.AppRunner(app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
        self._smtp = await asyncio.start_server(self._mail, "127.0.0.1", self.smtp_port)
        return self

    async def __aexit__(self, *_):
        self._smtp.close()
        await self._runner.cleanup()

    def clear(self):
        for each in (self.chats, self.posts, self.actions, self.mails):
            each.clear()

    async def _telegram(self, request):
        if request.match_info["method"] == "sendMessage":
            is_json = request.content_type == "application/json"
            self.chats.append(await request.json() if is_json else dict(await request.post()))
        return web.json_response({"ok": True, "result": {"message_id": 1}})

    async def _hook(self, request):
        body = await request.json() if request.content_type == "application/json" else await request.text()
        self.posts.append((request.path, body, request.headers))
        return web.Response(status=404 if self.is_refusing else 200)

    async def _home_assistant(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "auth_required", "ha_version": "2026.12.3"})
        async for frame in socket:
            asked = json.loads(frame.data)
            kind = asked["type"]
            if kind == "auth":
                await socket.send_json({"type": "auth_ok", "ha_version": "2026.12.3"})
                continue
            if kind == "call_service":
                self.actions.append((f"{asked['domain']}.{asked['service']}", asked["service_data"]))
            reply = {"id": asked["id"], "type": "pong" if kind == "ping" else "result", "success": True}
            if kind.startswith("device_automation/"):
                reply |= {"success": False, "error": {"code": "not_found", "message": "No such device"}}
            await socket.send_json(reply | {"result": _HOME.get(kind, [])})
            if kind == "subscribe_entities":
                states = {
                    each["entity_id"]: {"s": each["state"], "a": each["attributes"], "c": "1", "lc": 1}
                    for each in _HOME["get_states"]
                }
                await socket.send_json({"id": asked["id"], "type": "event", "event": {"a": states}})
        return socket

    async def _mail(self, reader, writer):
        login, recipients = None, []
        writer.write(b"220 mock\r\n")
        while line := (await reader.readline()).decode().strip():
            verb, reply = line[:4].upper(), "250 ok"
            if verb == "EHLO":
                reply = "250-mock\r\n250 AUTH PLAIN"
            elif verb == "AUTH":
                login, reply = base64.b64decode(line.split()[2]).decode().split("\0")[1:], "235 ok"
            elif verb == "RCPT":
                recipients.append(line.partition("<")[2].rstrip(">"))
            elif verb == "DATA":
                writer.write(b"354 go\r\n")
                data = (await reader.readuntil(b"\r\n.\r\n"))[:-5]
                self.mails.append(
                    (login, recipients, email.message_from_bytes(data, policy=email.policy.default))
                )
            writer.write(f"{reply}\r\n".encode())
        writer.close()
