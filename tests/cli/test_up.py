import asyncio
import json
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import psutil
import pytest

from flowhand.local import programs
from flowhand.local.model import LocalModel
from flowhand.mqtt.client import connect
from flowhand.settings import Settings
from tests.support.editor import Editor
from tests.support.gateway import Client
from tests.support.local_model import smallest
from tests.support.model import says
from tests.support.servers import CACHE, NodeRed, free_port
from tests.support.stack import data_folder, flowhand, offline, running_up, survivors, written

KEY = "sk-only-for-the-worker"


@pytest.fixture(autouse=True)
def _no_embeddings(_own_environment, monkeypatch):
    monkeypatch.setenv("FLOWHAND_EMBEDDINGS", "off")


@pytest.fixture
def hosted(provider, monkeypatch):
    """A provider in place of the local model."""
    monkeypatch.setenv("FLOWHAND_MODEL", "openai:scripted")
    monkeypatch.setenv("FLOWHAND_MODEL_BASE_URL", provider.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    return provider


def named(family, word):
    return next(process for process in family if word in " ".join(process.cmdline()))


def page_of(stack):
    return f"http://127.0.0.1:{stack['FLOWHAND_HTTP_PORT']}"


def tokens_of(stack):
    return dict(pair.split("=") for pair in stack["FLOWHAND_HTTP_TOKENS"].split(","))


def listening(family):
    found = [socket for process in family for socket in process.net_connections()]
    return {socket.laddr for socket in found if socket.status == psutil.CONN_LISTEN}


@pytest.mark.timeout(900)
def test_a_real_model_answers_through_the_real_broker():
    folder = data_folder()
    result = flowhand(
        "up",
        "--ask",
        "What is the capital of France?",
        FLOWHAND_LOCAL_MODEL=smallest(),
        FLOWHAND_MAX_TOKENS="40",
    )
    assert result.returncode == 0, result
    assert len(result.stdout.split()) > 2
    assert "<|" not in result.stdout
    assert '"/v1/chat/completions"' in (folder / "logs/ollama.log").read_text()
    assert written(folder)["FLOWHAND_CONCURRENCY"] == "1"


async def test_the_stack_runs_beside_other_servers_and_stops_on_ctrl_c(hosted):
    hosted.will(says("Through the flow."))
    with socket.create_server(("127.0.0.1", 0)) as other:
        busy = other.getsockname()[1]
        folder = data_folder(mosquitto=busy, gateway=busy, **{"node-red": busy})
        with running_up() as up:
            stack = written(folder)
            url, token = stack["FLOWHAND_NODERED_URL"], stack["FLOWHAND_NODERED_TOKEN"]
            async with Editor(url, token) as editor:
                await editor.ask("Hello")
                assert (await editor.answer())[-1] == ("Answer", "Through the flow.")
            async with Client(page_of(stack), tokens_of(stack)["owner"]) as owner:
                assert (await owner.chat("Hello again"))[-1]["status"] == "ok"
            async with aiohttp.request("GET", f"{url}/flowhand/api/status") as reply:
                assert reply.status == 401
            login = {"Authorization": f"Bearer {token}"}
            async with aiohttp.request("GET", f"{url}/flowhand/api/status", headers=login) as reply:
                assert (await reply.json()).items() >= {"user": "owner", "approver": True}.items()
            assert f"{page_of(stack)}/\n" in up.said
            assert "Rehearsal on, in a sandbox\n" in up.said

            assert {address.ip for address in listening(up.family)} == {"127.0.0.1"}
            assert urlsplit(stack["FLOWHAND_MQTT_URL"]).port != busy
            worker = named(up.family, "flowhand worker")
            assert [process for process in up.family if KEY in process.environ().values()] == [worker]
            assert worker.environ()["FLOWHAND_APPROVERS"] == "owner"
            assert worker.environ()["FLOWHAND_APPROVE_VIA"] == "mqtt,redis,http"
            assert (folder / "stack.env").stat().st_mode & 0o777 == 0o600

            doctor = flowhand("doctor")
            assert {line.split()[0] for line in doctor.stdout.splitlines()} == {"ok"}, doctor
            assert "ok     rehearsal " in doctor.stdout
            shown = up.said + doctor.stdout + str([process.cmdline() for process in up.family])
            for password in json.loads((folder / "stack.json").read_text())["passwords"].values():
                assert password not in shown + (folder / "node-red/flows.json").read_text()

            second = flowhand("up")
            assert second.returncode == 1
            assert f"already running on {folder} (process {up.pid})" in second.stderr

            up.send_signal(signal.SIGINT)
            assert (up.wait(), up.stdout.read()) == (0, "")
            assert survivors(up.family, seconds=0) == []


@pytest.mark.slow
async def test_a_built_flow_reaches_device_topics_and_not_the_chat(hosted):
    folder = data_folder()
    steps = [{"do": "on_mqtt", "topic": "garage/door"}, {"do": "publish", "topic": "phone/sms"}]
    with running_up(FLOWHAND_DEPLOY_WATCH_SECONDS="1"):
        # Wrong guesses lock the editor's password, and must not lock the worker out.
        form = {"client_id": "node-red-admin", "grant_type": "password", "username": "owner", "password": "x"}
        async with aiohttp.ClientSession(written(folder)["FLOWHAND_NODERED_URL"]) as stranger:
            for _ in range(5):
                assert (await stranger.post("/auth/token", data=form)).status == 403
        proposed = flowhand("ask", "@tools:build-flow|" + json.dumps({"label": "Relay", "steps": steps}))
        assert "Sends to: Devices" in proposed.stdout + proposed.stderr
        assert "Rehearsed on the scratch Node-RED" in proposed.stdout + proposed.stderr
        assert flowhand("ask", "/approve").returncode == 0
        async with connect(Settings(mqtt_url=written(folder)["FLOWHAND_DEVICES_MQTT_URL"])) as device:
            await device.listen(["#"])  # The worker's retained presence would come first.
            await device.publish("garage/door", "open")
            async with asyncio.timeout(10):
                heard = [await anext(device.messages) for _ in range(2)]
    assert [(str(each.topic), each.payload) for each in heard] == [
        ("garage/door", b"open"),
        ("phone/sms", b"open"),
    ]


@pytest.mark.slow
def test_a_second_start_downloads_nothing_and_keeps_everything(hosted):
    folder = data_folder()
    hosted.will(says("Noted."))
    assert flowhand("up", "--ask", "The boiler is called Berta.").stdout.strip() == "Noted."
    first = written(folder)
    edited = json.dumps([{"id": "mine", "type": "tab", "label": "Edited"}])
    (folder / "node-red/flows.json").write_text(edited)

    hosted.will(says("Berta."))
    result = flowhand("up", "--ask", "What is it called?", **offline())
    assert (result.returncode, result.stdout.strip()) == (0, "Berta."), result
    assert "Download" not in result.stderr
    assert "The boiler is called Berta." in json.dumps(hosted.requests[-1])
    assert written(folder) == first
    assert (folder / "node-red/flows.json").read_text() == edited


@pytest.mark.slow
def test_configured_servers_replace_the_local_ones(hosted, settings, tmp_path):
    folder = data_folder()
    hosted.will(says("A sample answer."))
    with NodeRed(tmp_path / "own") as own:
        lines = {"MQTT_URL": settings.mqtt_url, "REDIS_URL": settings.redis_url, "NODERED_URL": own.url}
        lines |= {"TOPIC_PREFIX": settings.topic_prefix, "KEY_PREFIX": settings.key_prefix}
        Path(".env").write_text("".join(f"FLOWHAND_{name}={value}\n" for name, value in lines.items()))
        result = flowhand("up", FLOWHAND_CACHE_DIR=str(tmp_path / "empty"), FLOWHAND_REHEARSAL="off")
    assert result.returncode == 0, result
    for text in ("A sample answer.", own.url, "flowhand-chat.json", "FLOWHAND_APPROVE_VIA=mqtt,redis,http"):
        assert text in result.stdout
    stack = written(folder)
    assert "npm install" in result.stdout and f'url: "{page_of(stack)}"' in result.stdout
    rest = {name: value for name, value in stack.items() if not re.search("_HTTP_|^STACK_", name)}
    assert rest == {"FLOWHAND_APPROVERS": "owner", "FLOWHAND_APPROVE_VIA": "redis,http"}
    assert not (tmp_path / "empty").exists()
    assert (own.folder / "flows.json").read_text() == "[]"


@pytest.mark.slow
def test_an_older_cache_starts_offline_and_says_why_rehearsal_is_off(hosted, tmp_path):
    data_folder()
    hosted.will(says("A sample answer."))
    for fetch in (programs.mosquitto, programs.redis, programs.node_red):
        fetch(CACHE)
    (older := tmp_path / "older/programs").mkdir(parents=True)
    for each in (CACHE / "programs").iterdir():
        if each.is_dir() and each.name != programs.SANDBOX_NODE.folder:
            (older / each.name).symlink_to(each)
    variables = offline() | {"FLOWHAND_CACHE_DIR": str(older.parent)}
    result = flowhand("up", **variables)
    assert result.returncode == 0, result
    assert re.search("Rehearsal off, .* Could not download Node.js for rehearsals", result.stdout)
    assert re.search("note +rehearsal .*flowhand fetch", flowhand("doctor", **variables).stdout)


@pytest.mark.slow
def test_a_crashed_child_stops_the_rest_with_one_line(hosted):
    data_folder()
    with running_up() as up:
        named(up.family, "mosquitto.conf").kill()
        assert up.wait() == 1
        (line,) = up.stdout.read().splitlines()
    assert line.startswith("flowhand: Mosquitto was killed")
    assert survivors(up.family, seconds=0) == []


@pytest.mark.slow
def test_a_configured_broker_that_is_down_is_one_line(hosted):
    data_folder()
    result = flowhand("up", FLOWHAND_MQTT_URL=f"mqtt://me:hunter2@127.0.0.1:{free_port()}")
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].endswith("Start it, or correct FLOWHAND_MQTT_URL.")
    assert "hunter2" not in result.stderr


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_no_signal_leaves_a_child_behind(how):
    LocalModel(smallest(), CACHE, programs.ollama(CACHE)).fetch()
    data_folder()
    with running_up(FLOWHAND_LOCAL_MODEL=smallest()) as up:
        assert named(up.family, "ollama runner")
        up.send_signal(how)
        assert up.wait() == (-how if how == signal.SIGKILL else 0)
    assert survivors(up.family) == []


@pytest.mark.slow
async def test_listen_opens_only_the_editor_and_the_page_and_behind_logins(hosted):
    folder = data_folder()
    with running_up("--listen", "0.0.0.0") as up:
        url = written(folder)["FLOWHAND_NODERED_URL"]
        page = page_of(written(folder))
        opened = {address.port for address in listening(up.family) if address.ip != "127.0.0.1"}
        assert opened == {urlsplit(url).port, urlsplit(page).port}
        for guarded in (f"{url}/flows", f"{url}/flowhand/api/status", f"{page}/ai-sidebar/status"):
            async with aiohttp.request("GET", guarded) as reply:
                assert reply.status == 401
        assert "ok     Node-RED" in flowhand("doctor").stdout
        assert written(folder)["FLOWHAND_NODERED_PASSWORD"] not in up.said


@pytest.mark.slow
def test_a_copy_of_the_data_folder_starts_at_another_path(hosted, tmp_path):
    hosted.will(says("Noted."), says("Berta."))
    folder = data_folder()
    assert flowhand("up", "--ask", "The boiler is called Berta.").returncode == 0
    copy = shutil.copytree(folder, tmp_path / "restored")
    shutil.rmtree(folder)
    result = flowhand("up", "--data-dir", copy, "--ask", "What is it called?")
    assert (result.returncode, result.stdout.strip()) == (0, "Berta."), result
    assert "The boiler is called Berta." in json.dumps(hosted.requests[-1]) and not folder.exists()


@pytest.mark.slow
async def test_the_printed_steps_give_ones_own_node_red_the_sidebar_with_no_network(hosted, tmp_path):
    folder, own = data_folder(), NodeRed(tmp_path / "own")
    Path("tokens").write_text(f"ann={KEY}\r\n")
    Path(".env").write_text(f"FLOWHAND_HTTP_TOKENS_FILE=tokens\nFLOWHAND_NODERED_URL={own.url}\n")
    with running_up() as up:
        stack, node = written(folder), programs.NODE.fetch(CACHE)
        variables = os.environ | offline() | {"PATH": f"{node.parent}:{os.defpath}"}
        (own.folder / "package.json").write_text("{}")
        install = re.search(r"npm install .*", up.said)[0]
        subprocess.run(install, shell=True, check=True, cwd=own.folder, env=variables)
        setting = re.search(r"flowhand: \{.*", up.said)[0].replace("...", tokens_of(stack)["*"])
        file = own.folder / "settings.js"
        file.write_text(file.read_text().replace("{", "{" + setting, 1))
        with own:
            async with aiohttp.request("GET", f"{own.url}/flowhand/api/status") as reply:
                assert (await reply.json())["user"] == "owner"
        async with Client(page_of(stack), KEY) as ann:
            assert (await ann.request("GET", "status"))[1]["user"] == "ann"
