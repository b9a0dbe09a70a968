import argparse
import asyncio
import json

import pytest

from flowhand.cli import doctor as command
from flowhand.local import checks
from flowhand.local.data_folder import claim
from flowhand.mqtt.client import connect
from flowhand.settings import Settings
from tests.support.servers import Mosquitto, NodeRed, Redis, free_port
from tests.support.stack import flowhand


def doctor(**variables):
    result = flowhand(
        "doctor", **{f"FLOWHAND_{name.upper()}": str(value) for name, value in variables.items()}
    )
    assert result.stderr == ""
    lines = {line.split()[1]: line for line in result.stdout.splitlines() if line}
    return result, lines


def test_working_parts_pass_and_a_missing_worker_is_noted(broker, redis_server, provider, tmp_path):
    with NodeRed(tmp_path / "node-red") as node_red:
        result, lines = doctor(
            mqtt_url=broker.url,
            redis_url=redis_server.url,
            topic_prefix="no-worker-here",
            model="openai:scripted",
            model_base_url=provider.url,
            nodered_url=node_red.url,
        )
    assert result.returncode == 0, result
    assert [line.split()[0] for line in lines.values()] == ["ok", "note", *["ok"] * 4, "note"]
    assert "no login can read and write" in lines["access"]
    assert "flowhand worker" in lines["worker"]


def test_each_failure_names_its_remedy_and_no_password(tmp_path):
    (tmp_path / "locales/de").mkdir(parents=True)
    (tmp_path / "locales/de/messages.json").write_text('{\n"a": }')
    nobody = f"me:hunter2@127.0.0.1:{free_port()}"
    result, lines = doctor(
        mqtt_url=f"mqtt://{nobody}",
        redis_url=f"redis://{nobody}",
        nodered_url=f"http://{nobody}",
        locales_dir=tmp_path / "locales",
    )
    assert result.returncode == 1
    remedies = {
        "broker": "FLOWHAND_MQTT_URL",
        "Redis": "FLOWHAND_REDIS_URL",
        "model": "OPENAI_API_KEY",
        "Node-RED": "FLOWHAND_NODERED_URL",
        "locales": "messages.json, line 2",
    }
    for part, remedy in remedies.items():
        assert lines[part].startswith("FAILED") and remedy in lines[part]
    assert "hunter2" not in result.stdout


def test_refused_logins_are_told_from_servers_that_are_down(tmp_path):
    with (
        Mosquitto(tmp_path / "mosquitto", anonymous=False) as broker,
        Redis(tmp_path / "redis", "--requirepass", "right") as redis,
    ):
        _, lines = doctor(mqtt_url=broker.url, redis_url=redis.url.replace("//", "//:wrong@"))
    assert "refused the login" in lines["broker"]
    assert "refused the login" in lines["Redis"]


@pytest.mark.slow
def test_a_broker_that_drops_messages_and_a_redis_that_forgets_are_found(tmp_path):
    (tmp_path / "acl").write_text("topic readwrite sensors/#\n")
    with (
        Mosquitto(tmp_path / "mosquitto", f"acl_file {tmp_path / 'acl'}") as broker,
        Redis(tmp_path / "redis", "--appendonly", "no") as redis,
    ):
        _, lines = doctor(mqtt_url=broker.url, redis_url=redis.url)
    assert "Let this login read and write flowhand/#" in lines["broker"]
    assert lines["Redis"].startswith("note") and "appendonly yes" in lines["Redis"]


@pytest.mark.parametrize(
    ("server", "state", "said"),
    [
        ({"command": "sh"}, "ok", "plc"),
        ({"url": "http://127.0.0.1/mcp"}, "ok", "plc"),
        ({"command": "./no-such-program"}, "failed", "not found"),
        ({"command": "sh", "args": ["${NOT_SET}"]}, "failed", "needs the variable NOT_SET"),
        ({"disabled": True}, "note", "No server"),
    ],
)
async def test_the_mcp_config_is_read(tmp_path, server, state, said):
    (file := tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"plc": server}}))
    result = await checks.mcp(Settings(mcp_config=file))
    assert result.state == state and said in result.detail


@pytest.mark.slow
async def test_device_filters_that_bring_nothing_are_named(tmp_path):
    (tmp_path / "acl").write_text("topic readwrite plant/#\ntopic write barn/#\n")
    with Mosquitto(tmp_path / "mosquitto", f"acl_file {tmp_path / 'acl'}") as broker:
        async with connect(Settings(mqtt_url=broker.url)) as device:
            for topic in ("plant/pump", "barn/door"):
                await device.publish(topic, b"on", qos=1, retain=True)
        _, lines = doctor(mqtt_url=broker.url, device_read="plant/#,barn/#")
        heard = await checks.devices(Settings(mqtt_url=broker.url, device_read="plant/#,plant/+"))
        own = await checks.devices(Settings(mqtt_url=broker.url, device_write="plant/cmd,flowhand/#"))
    assert lines["devices"].startswith("note") and "Nothing came on barn/# in" in lines["devices"]
    assert (heard.state, heard.detail) == ("ok", "Messages arrive on plant/#, plant/+.")
    assert own.state == "note" and "under flowhand/#," in own.detail


async def test_a_model_that_only_the_terminal_of_up_knows_has_not_failed(tmp_path):
    settings = Settings(data_dir=tmp_path)
    with claim(tmp_path):
        result = await checks.model(settings)
    assert result.state == "note" and "the same key" in result.detail
    assert (await checks.model(settings)).state == "failed"


async def test_nothing_waits_for_a_server_while_the_models_client_loads(monkeypatch):
    steps = []

    def noting(name):
        async def check(_settings):
            steps.append(name)
            await asyncio.sleep(0)
            steps.append(name)
            return checks.Result(name, "ok", "")

        return check

    for name in ("broker", "access", "redis", "model", "node_red", "locales", "worker"):
        monkeypatch.setattr(checks, name, noting(name))
    monkeypatch.setattr(checks, "silence_logs", lambda: None)
    assert await command.run(argparse.Namespace(data_dir=None)) == 0
    assert steps[-4:] == ["model", "model", "locales", "locales"]
