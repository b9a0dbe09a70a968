"""Every kind of connection, on a real Mosquitto."""

import asyncio
import contextlib
import gc
import signal
import ssl
import subprocess
from pathlib import Path

import aiomqtt
import pytest
import trustme
from aiohttp import web

from flowhand.mqtt.client import Session, connect
from flowhand.mqtt.outbox import Outbox
from tests.support.servers import Mosquitto, free_port
from tests.support.worker import User


@contextlib.asynccontextmanager
async def websocket_proxy(broker_port, ports, tls):
    """conda-forge's Mosquitto is built without websockets, so they end here, as at a reverse proxy."""

    async def relay(request):
        socket = web.WebSocketResponse(protocols=["mqtt"])
        await socket.prepare(request)
        reader, writer = await asyncio.open_connection("127.0.0.1", broker_port)

        async def back():
            while data := await reader.read(65_536):
                await socket.send_bytes(data)

        returning = asyncio.create_task(back())
        try:
            async for frame in socket:
                writer.write(frame.data)
        finally:
            returning.cancel()
            writer.close()
            await asyncio.gather(returning, writer.wait_closed(), return_exceptions=True)
        return socket

    app = web.Application()
    app.router.add_get("/mqtt", relay)
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", ports["ws"]).start()
    await web.TCPSite(runner, "127.0.0.1", ports["wss"], ssl_context=tls).start()
    yield
    await runner.cleanup()


@pytest.fixture
async def listeners(tmp_path):
    """The settings for each scheme. TLS uses a private CA, and Mosquitto wants a client certificate."""
    authority, ca, own = trustme.CA(), tmp_path / "ca.pem", tmp_path / "own.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(own)
    ports = {scheme: free_port() for scheme in ("mqtts", "ws", "wss")}
    extra = f"listener {ports['mqtts']} 127.0.0.1\ncafile {ca}\ncertfile {own}\nkeyfile {own}\n"
    with Mosquitto(tmp_path, f"{extra}require_certificate true") as server:
        async with websocket_proxy(server.port, ports, tls):
            yield {
                scheme: {
                    "mqtt_url": f"{scheme}://127.0.0.1:{port}",
                    "mqtt_ca_file": ca,
                    "mqtt_cert_file": own,
                }
                for scheme, port in (ports | {"mqtt": server.port}).items()
            }


@pytest.mark.parametrize("version", ["5", "3.1.1"])
@pytest.mark.parametrize("scheme", ["mqtt", "mqtts", "ws", "wss"])
async def test_what_was_not_acknowledged_comes_back_on_the_next_connection(
    settings, listeners, scheme, version
):
    settings = settings.model_copy(update=listeners[scheme] | {"mqtt_version": version})
    arrived, topic = asyncio.Queue(), f"{settings.topic_prefix}/in"
    session = Session(settings.topic_prefix, lambda _client, message: arrived.put_nowait(message))
    payloads = [b"one", b"two" * 500_000, b"three"]
    async with asyncio.timeout(30):
        async with connect(settings, session=session) as client:
            await client.listen([topic])
            for payload in payloads:
                await client.publish(topic, payload, qos=1)
            first, _, _ = [await arrived.get() for _ in payloads]
            client.acknowledge(first)
        async with connect(settings, session=session):
            assert [(await arrived.get()).payload for _ in range(2)] == payloads[1:]


# paho leaves the socket of a failed handshake to the garbage collector.
@pytest.mark.filterwarnings("ignore:unclosed <ssl.SSLSocket:ResourceWarning")
async def test_a_certificate_from_an_unknown_authority_is_refused(settings, listeners):
    with pytest.raises(aiomqtt.MqttError, match="CERTIFICATE_VERIFY_FAILED"):
        async with connect(settings.model_copy(update={"mqtt_url": listeners["mqtts"]["mqtt_url"]})):
            pass
    gc.collect()


async def test_a_login_comes_from_the_url(settings, tmp_path):
    server = Mosquitto(tmp_path, f"password_file {tmp_path}/passwords", anonymous=False)
    tool = Path(server.command[0]).parents[1] / "bin/mosquitto_passwd"
    subprocess.run(
        [tool, "-b", "-c", tmp_path / "passwords", "ann", "p@ss/#"], check=True, capture_output=True
    )

    def logging_in(password):
        return connect(
            settings.model_copy(update={"mqtt_url": server.url.replace("//", f"//ann:{password}@")})
        )

    with server:
        async with logging_in("p%40ss%2F%23") as client:
            assert client.speaks_5
        with pytest.raises(aiomqtt.MqttError, match="authorized"):
            async with logging_in("wrong"):
                pass


@pytest.mark.parametrize("refusal", [b"\x20\x02\x00\x01", b""], ids=["says so", "hangs up"])
async def test_a_broker_that_knows_only_3_1_1_is_spoken_to_in_it(settings, refusal):
    async def old_broker(reader, writer):
        speaks_5 = b"MQTT\x05" in await reader.read(200)
        writer.write(refusal if speaks_5 else b"\x20\x02\x00\x00")
        if not speaks_5:
            await reader.read(2)
        writer.close()

    async with (
        await asyncio.start_server(old_broker, "127.0.0.1", port := free_port()),
        connect(settings.model_copy(update={"mqtt_url": f"mqtt://127.0.0.1:{port}"})) as client,
    ):
        assert not client.speaks_5


@pytest.mark.parametrize("version", ["5", "3.1.1"])
async def test_the_outbox_keeps_order_from_before_it_connected_and_gets_past_a_reply_too_large(
    settings, tmp_path, version
):
    with Mosquitto(tmp_path, "max_packet_size 1000") as server:
        settings = settings.model_copy(update={"mqtt_url": server.url, "mqtt_version": version})
        outbox, topic = Outbox(settings), f"{settings.topic_prefix}/out"
        async with User(settings) as user:
            for payload in [b"9" * 2000, *(b"%d" % number for number in range(1, 500))]:
                outbox.post(topic, payload)
            sending = asyncio.create_task(outbox.run())
            await outbox.flushed()
            await user.until(lambda: 499 in user.on("out"))
            sending.cancel()
            await asyncio.gather(sending, return_exceptions=True)
    assert user.on("out") == list(range(1, 500))


async def test_a_retained_state_that_a_lost_connection_left_is_not_sent_as_if_it_still_held(
    settings, tmp_path
):
    with Mosquitto(tmp_path) as server:
        settings = settings.model_copy(update={"mqtt_url": server.url})
        outbox, topic = Outbox(settings), f"{settings.topic_prefix}/state"
        sending = asyncio.create_task(outbox.run())
        outbox.post(topic, b"0")
        await outbox.flushed()
        server.stop(signal.SIGKILL)
        outbox.post(topic, b'"ready"', retain=True)
        server.start()
        await outbox.flushed()
        async with User(settings) as user:
            outbox.post(topic, b"1")
            await user.until(lambda: 1 in user.on("state"))
        sending.cancel()
        await asyncio.gather(sending, return_exceptions=True)
    assert user.on("state") == [1]
