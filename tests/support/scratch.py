"""A Node-RED with the shipped scratch settings, and the variables that compose.yaml gives them."""

import asyncio
from pathlib import Path

import yaml

from flowhand.local import programs
from tests.support.servers import CACHE, Server

ROOT = Path(__file__).parents[2]
SETTINGS = ROOT / "deploy/scratch/settings.js"
VARIABLES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["scratch"]["environment"]


class Scratch(Server):
    def __init__(self, folder, major=5):
        super().__init__(folder)
        self.command = [*programs.node_red(CACHE, major), "--settings", SETTINGS]
        self.variables = VARIABLES | {"HOME": str(folder), "TMPDIR": str(folder)}
        self.variables |= {"FLOWHAND_EDITOR_HOST": "127.0.0.1", "FLOWHAND_EDITOR_PORT": str(self.port)}
        self.url = f"http://127.0.0.1:{self.port}"

    async def exit_code(self):
        return await asyncio.to_thread(self.process.wait, 60)
