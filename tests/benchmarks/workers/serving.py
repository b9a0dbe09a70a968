"""What the two reference workers share: take each MQTT request, and answer it in a task of its own."""

import asyncio
import json
import os
import socket
from urllib.parse import urlsplit

import aiomqtt

PREFIX = os.environ["FLOWHAND_TOPIC_PREFIX"]
MODEL_URL = os.environ["FLOWHAND_MODEL_BASE_URL"]


async def serve(answer):
    broker, no_delay = (
        urlsplit(os.environ["FLOWHAND_MQTT_URL"]),
        [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
    )
    async with aiomqtt.Client(broker.hostname, broker.port, socket_options=no_delay) as client:
        client.pending_calls_threshold = 10**6
        client.timeout = 120

        async def handle(conversation, request):
            async def publish(**event):
                await client.publish(
                    f"{conversation}/events", json.dumps(event | {"requestId": request["requestId"]}), 1
                )

            await publish(
                type="done", status="ok", text=await answer(conversation, request["message"], publish)
            )

        await client.subscribe(f"{PREFIX}/chat/+/+/request", 1)
        await client.publish(f"{PREFIX}/workers/reference", '{"state":"ready"}', 1, retain=True)
        async with asyncio.TaskGroup() as tasks:
            async for message in client.messages:
                tasks.create_task(
                    handle(str(message.topic).removesuffix("/request"), json.loads(message.payload))
                )
