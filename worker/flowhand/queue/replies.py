"""Sends replies back along a request's route."""

import asyncio
import contextlib

from flowhand.mqtt.outbox import Outbox
from flowhand.mqtt.topics import Ending, Topics
from flowhand.protocol.ids import Conversation
from flowhand.queue.event_streams import EventStreams
from flowhand.queue.jobs import Line, Outcome, Route
from flowhand.settings import Settings


class Replies:
    def __init__(self, outbox: Outbox, streams: EventStreams, settings: Settings) -> None:
        self._outbox = outbox
        self._streams = streams
        self._topics = Topics(settings.topic_prefix)
        self._patience = settings.lease_seconds

    def event(self, conversation: Conversation, route: Route, payload: bytes) -> None:
        """Any event but `done`. A broker that is far behind goes without: `done` has the whole text."""
        if route.via != "mqtt":
            self._streams.post(conversation, payload)
        if route.via != "http" and not self._outbox.is_full:
            self._publish(self._topics.of(conversation, "events"), route, payload)

    def outcome(self, line: Line, outcome: Outcome) -> None:
        if any(route.via != "mqtt" for route in outcome.routes):
            self._streams.post(line.conversation, outcome.payload)
        endings: tuple[Ending, ...] = ("events", "answer") if line.kind == "turn" else ("result",)
        for route in outcome.routes:
            if route.via == "http" or (route.via == "redis" and self._outbox.is_full):
                continue
            for ending in endings:
                self._publish(self._topics.of(line.conversation, ending), route, outcome.payload)
            if route.response_topic:
                self._publish(route.response_topic, route, outcome.payload)

    async def delivered(self, outcome: Outcome) -> None:
        """Wait until a posted outcome would survive this worker."""
        ways = {route.via for route in outcome.routes}
        if ways != {"mqtt"}:
            await self._streams.flushed()
        if "mqtt" in ways:
            await self._outbox.flushed()
        elif "redis" in ways:
            # Its stream has it, so a broker that stays away does not stop those who use Redis alone.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._patience - self._outbox.away_seconds):
                    await self._outbox.flushed()

    def _publish(self, topic: str, route: Route, payload: bytes) -> None:
        if route.correlation_hex is None:
            self._outbox.post(topic, payload)
        else:
            self._outbox.post(topic, payload, CorrelationData=bytes.fromhex(route.correlation_hex))
