"""Turns a discovery message into what is stored of it."""

from itertools import islice

import orjson

from flowhand.devices import zigbee2mqtt
from flowhand.devices.entity import DEVICE_LIST
from flowhand.devices.home_assistant import components
from flowhand.devices.scope import Scope
from flowhand.redaction import Redactor

_MOST_ENTITIES = 20_000


def announcement(topic: str, payload: bytes, read: Scope, write: Scope, redactor: Redactor) -> bytes:
    """Its entities within the filters, masked. Empty if there are none, as after a removal."""
    try:
        written = orjson.loads(payload.decode("utf-8-sig"))
    except ValueError:
        return b""
    if topic.endswith(DEVICE_LIST):
        found = zigbee2mqtt.entities(topic.removesuffix(DEVICE_LIST), written)
    else:
        found = components.entities(topic, written)
    kept = filter(None, (entity.within(read, write) for entity in found))
    stored = [redactor.json(entity.stored()) for entity in islice(kept, _MOST_ENTITIES)]
    return orjson.dumps(stored) if stored else b""
