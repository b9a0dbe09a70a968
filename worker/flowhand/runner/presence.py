"""The retained topic that says what a worker is doing."""

import time
from typing import Literal

from pydantic_core import to_json

from flowhand import __version__
from flowhand.mqtt.outbox import Outbox

State = Literal["ready", "draining"]

# A last will is lost when the broker dies with the worker, as in a power cut. Then this clears the topic.
_EXPIRY_SECONDS = 300


class Presence:
    def __init__(self, outbox: Outbox, topic: str) -> None:
        self._outbox = outbox
        self._topic = topic
        self._shown: tuple[State | None, int] = (None, 0)
        self._stale_at = 0.0

    def show(self, state: State | None, **facts: object) -> None:
        """None clears the topic. Call it regularly: it publishes only when the broker needs to hear."""
        if not self._outbox.connection:
            return
        shown = (state, self._outbox.connection if state else 0)
        if shown == self._shown and (state is None or time.monotonic() < self._stale_at):
            return
        self._shown, self._stale_at = shown, time.monotonic() + _EXPIRY_SECONDS / 2
        payload = to_json({"state": state, "version": __version__, **facts}) if state else b""
        self._outbox.post(self._topic, payload, retain=True, MessageExpiryInterval=_EXPIRY_SECONDS)
