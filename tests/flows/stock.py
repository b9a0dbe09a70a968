"""Rewrites the stock palette from a real Node-RED: `python -m tests.flows.stock`."""

import json
import tempfile
import urllib.request
from dataclasses import asdict

from flowhand.flows.palette import STOCK_FILE, Palette
from tests.support.servers import NodeRed


def palette_of(server):
    def nodes(accept):
        request = urllib.request.Request(f"{server.url}/nodes", headers={"Accept": accept})
        with urllib.request.urlopen(request) as response:
            return response.read().decode()

    usable = [each for each in json.loads(nodes("application/json")) if each["enabled"] and "err" not in each]
    modules = {name: each["module"] for each in usable for name in each["types"]}
    return Palette.read(modules, nodes("text/html"))


def as_json(palette):
    """One type a line, so that a new Node-RED gives a readable diff."""
    lines = (json.dumps(asdict(palette.types[name])) for name in sorted(palette.types))
    return "[\n" + ",\n".join(lines) + "\n]\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, NodeRed(folder) as node_red:
        STOCK_FILE.write_text(as_json(palette_of(node_red)), "utf-8")
