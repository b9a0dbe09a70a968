"""The shipped chat flow, set up for one broker. It never holds a login."""

import json
from typing import Any
from urllib.parse import urlsplit

from flowhand import shipped
from flowhand.settings import Settings
from flowhand.urls import PORTS, public

OWNER = "owner"
BROKER_NODE = "f10a11d000000002"
_TLS_NODE = "f10a11d000000012"
_SHIPPED_TREE = "flowhand/chat/owner"


def broker_address(url: str) -> tuple[str, str]:
    """The Server and Port fields of Node-RED's broker node. It takes websockets only as a whole URL."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    port = str(parts.port or PORTS[parts.scheme])
    if parts.scheme.startswith("ws"):
        return public(url) if parts.path else f"{public(url)}/mqtt", port
    return (f"{parts.scheme}://[{host}]:{port}" if ":" in host else host), port


def chat_flow(settings: Settings, user: str = OWNER, address: tuple[str, str] | None = None) -> str:
    nodes: list[dict[str, Any]] = json.loads((shipped.DEPLOY / "node-red/chat.json").read_bytes())
    tree = f"{settings.topic_prefix}/chat/{user}"
    for node in nodes:
        if node["type"] == "mqtt in":
            node["topic"] = node["topic"].replace(_SHIPPED_TREE, tree)
        elif node["type"] == "function":
            node["func"] = node["func"].replace(json.dumps(_SHIPPED_TREE), json.dumps(tree))
    broker = next(node for node in nodes if node["id"] == BROKER_NODE)
    broker["broker"], broker["port"] = address or broker_address(settings.mqtt_url)
    if urlsplit(settings.mqtt_url).scheme in ("mqtts", "wss"):
        # Without a TLS node, Node-RED accepts any certificate.
        broker |= {"usetls": True, "tls": _TLS_NODE}
        nodes.append(_tls_node(settings))
    return json.dumps(nodes, indent=4, ensure_ascii=False) + "\n"


def _tls_node(settings: Settings) -> dict[str, Any]:
    files = {"ca": settings.mqtt_ca_file, "cert": settings.mqtt_cert_file, "key": settings.mqtt_key_file}
    paths = {field: str(path.absolute()) if path else "" for field, path in files.items()}
    return {"id": _TLS_NODE, "type": "tls-config", "name": "Flowhand TLS", "verifyservercert": True, **paths}
