"""Rewrites the stock palette from a real Node-RED: `python -m tests.flows.stock`."""

import json
import tempfile
import urllib.request

from flowhand.flows.palette import STOCK_FILE, Palette
from tests.support.servers import NodeRed


def palette_of(server):
    def nodes(accept):
        request = urllib.request.Request(f"{server.url}/nodes", headers={"Accept": accept})
        with urllib.request.urlopen(request) as response:
            return response.read().decode()

    return Palette.read(json.loads(nodes("application/json")), nodes("text/html"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, NodeRed(folder) as node_red:
        STOCK_FILE.write_text(palette_of(node_red).to_json(), "utf-8")
