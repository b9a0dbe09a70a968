"""Publishes a message that must not be repeated. The outbox would send it again after a reconnect."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

import aiomqtt
from paho.mqtt.reasoncodes import ReasonCode

from flowhand.mqtt.client import Client, connect
from flowhand.settings import Settings

State = Literal["unsent", "late", "unconfirmed", "refused", "unheard", "kept", "unvouched", "taken"]


@dataclass
class Delivery:
    state: State = "unsent"
    cause: str = ""


async def publish_once(
    settings: Settings, topic: str, payload: bytes, *, retain: bool, in_time: Callable[[], Awaitable[bool]]
) -> Delivery:
    """On a connection of its own, which has no session to resume. `in_time` is asked at the last moment."""
    delivery = Delivery()
    try:
        async with asyncio.timeout(settings.tool_timeout_seconds), connect(settings) as client:
            if not await in_time():
                delivery.state = "late"
            elif client.is_open:
                await _send(client, topic, payload, retain, delivery)
    except (aiomqtt.MqttError, TimeoutError) as error:
        delivery.cause = delivery.cause or str(error) or "timeout"
    return delivery


async def _send(client: Client, topic: str, payload: bytes, retain: bool, delivery: Delivery) -> None:
    def acknowledged(_: int, reason: ReasonCode | None) -> None:
        if not reason:  # MQTT 3.1.1 has no reasons, and also confirms a message that it drops.
            delivery.state = "taken" if client.speaks_5 else "unvouched"
        elif reason.is_failure:
            delivery.state, delivery.cause = "refused", str(reason)
        else:  # The one other reason is that no subscription matches.
            delivery.state = "kept" if retain else "unheard"
        waiting.cancel()

    waiting = asyncio.create_task(client.lost())
    client.on_acknowledged(acknowledged)
    delivery.state = "unconfirmed"
    client.send(topic, payload, retain, {})
    try:
        await asyncio.wait([waiting])
    finally:
        waiting.cancel()
    if not waiting.cancelled():
        waiting.result()
