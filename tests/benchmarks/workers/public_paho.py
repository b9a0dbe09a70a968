"""A Flowhand worker with paho's public API for a part of `mqtt/lean.py`. SIGUSR1 picks the next part."""

import signal
from itertools import cycle

import paho.mqtt.client as paho

from flowhand.cli.main import main
from flowhand.mqtt.lean import LeanPaho


def _acknowledged(client, _, mid, reason, properties):
    if client.on_acknowledged:
        client.on_acknowledged(mid, reason if reason.value else None)


def _send(self, topic, payload, retain, properties):
    if self.on_publish is not _acknowledged:
        self.on_publish = _acknowledged
    return self.publish(topic.decode(), payload, 1, retain, properties).mid


# These go together, as paho reports only on a message that it has kept.
_PUBLISHING = {
    "send": _send,
    "_handle_pubackcomp": paho.Client._handle_pubackcomp,
    "_acknowledge": lambda *_: False,
}
_WRITING = {"merge_packets": lambda self: None}
_READING = {"loop_read": paho.Client.loop_read, "_sock_recv": paho.Client._sock_recv}
PUBLIC = {
    "nothing": {},
    "publishing": _PUBLISHING,
    "writing": _WRITING,
    "reading": _READING,
    "everything": _PUBLISHING | _WRITING | _READING,
}
_LEAN = {name: getattr(LeanPaho, name) for name in PUBLIC["everything"]}


def use_public(part):
    for name, method in (_LEAN | PUBLIC[part]).items():
        setattr(LeanPaho, name, method)


if __name__ == "__main__":
    parts = cycle(PUBLIC)
    signal.signal(signal.SIGUSR1, lambda *_: use_public(next(parts)))
    main()
