"""The flows of `deploy/node-red/`, set up for a test's broker and topic prefix."""

import json

from flowhand import shipped
from flowhand.local.chat_flow import BROKER_NODE


def shipped_flow(name, broker, prefix):
    text = (shipped.DEPLOY / "node-red" / name).read_text("utf-8")
    nodes = json.loads(text.replace('"flowhand/chat/', f'"{prefix}/chat/'))
    return [each | {"port": str(broker.port)} if each["id"] == BROKER_NODE else each for each in nodes]
