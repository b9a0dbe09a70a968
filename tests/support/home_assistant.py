"""Real Home Assistant Core, installed once into the cache."""

import asyncio
import json
import subprocess
import sys
import urllib.request
from pathlib import Path

from flowhand.local.cache import provide
from flowhand.local.programs import Package
from tests.support.servers import CACHE, Server

VERSION = "2026.12.3"
_PYTHON = Package("Python 3.14", "python 3.14.* *_cp314", "python-3.14", "bin/python", "skip the slow tests")
# The demo depends on the conversation integration, which needs these.
_NEEDS = ("gazetteer-matcher==1.1.0", "hassil==3.13.1", "home-assistant-intents==2026.12.1")


class HomeAssistant(Server):
    """Stop it with `stop()` to start it again, since it saves its users only then."""

    def __init__(self, folder):
        super().__init__(folder)
        python = _PYTHON.fetch(CACHE)

        def install(partial):
            pip = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", python]
            subprocess.run([*pip, "--target", partial, f"homeassistant=={VERSION}", *_NEEDS], check=True)

        installed = provide(CACHE / "programs" / f"home-assistant-{VERSION}", install)
        main = Path(__file__).with_name("home_assistant_main.py")
        self.command = [str(python), "-P", str(main), str(self.port), "token"]
        self.variables = {"PYTHONPATH": str(installed)}
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def token(self):
        return (self.folder / "token").read_text()

    def answers(self):
        try:
            return self._request("config")["state"] == "RUNNING"
        except OSError:
            return False

    async def state(self, entity, attribute=None):
        found = await asyncio.to_thread(self._request, f"states/{entity}")
        return found["attributes"].get(attribute) if attribute else found["state"]

    async def changed(self, entity):
        return (await asyncio.to_thread(self._request, f"states/{entity}"))["last_changed"]

    async def set(self, entity, state, **attributes):
        """As the device would report it."""
        await asyncio.to_thread(self._request, f"states/{entity}", {"state": state, "attributes": attributes})

    async def call(self, action, entity, **data):
        path = f"services/{action.replace('.', '/')}"
        await asyncio.to_thread(self._request, path, {"entity_id": entity, **data})

    def _request(self, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}"}
        request = urllib.request.Request(
            f"{self.url}/api/{path}", body and json.dumps(body).encode(), headers
        )
        with urllib.request.urlopen(request, timeout=10) as reply:
            return json.load(reply)
