"""compose.yaml, read by Docker Compose itself. Each service's command then runs as a process."""

import asyncio
import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import aiohttp
import pytest
import yaml
from dotenv import dotenv_values

from flowhand.local import gateway, programs
from flowhand.mqtt.client import Session, connect
from flowhand.settings import Settings, variable_name
from tests.deploy.processes import ROOT, Deploy, search_path, tool
from tests.support.editor import ASK_NODE
from tests.support.gateway import Client
from tests.support.model import calls
from tests.support.servers import CACHE, free_port
from tests.support.worker import User

SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]


def make_passwords():
    subprocess.run(["sh", ROOT / "deploy/compose/passwords.sh"], check=True, capture_output=True)
    return dotenv_values(".env")


def compose_config():
    shutil.copy(ROOT / "compose.yaml", ".")
    command = [tool("docker-compose", "docker-compose"), "config", "--format", "json"]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_script_makes_each_required_password_once_and_keeps_other_lines():
    Path(".env").write_text("OPENAI_API_KEY=mine")
    first = make_passwords()
    required = set(re.findall(r"\$\{(\w+):\?", (ROOT / "compose.yaml").read_text()))
    assert set(first) == required | {"OPENAI_API_KEY"} and first["OPENAI_API_KEY"] == "mine"
    assert len({first[name] for name in required if len(first[name]) == 48}) == len(required)
    assert make_passwords() == first
    assert Path(".env").stat().st_mode & 0o777 == 0o600


def test_workers_can_be_scaled_and_all_have_time_to_drain():
    assert not {"ports", "container_name"} & set(SERVICES["worker"])
    for name in ("worker", "gateway"):
        assert int(SERVICES[name]["stop_grace_period"].removesuffix("s")) >= Settings().drain_seconds + 10


def test_the_gateway_gets_its_own_settings_and_no_others():
    tls = {field for field in gateway.FIELDS if field.endswith("_file")}
    assert set(SERVICES["gateway"]["environment"]) == set(map(variable_name, {*gateway.FIELDS} - tls))
    assert "env_file" not in SERVICES["gateway"]


def test_only_the_editor_the_gateway_and_the_users_listener_are_published():
    published = {port for service in SERVICES.values() for port in service.get("ports", ())}
    assert published == {f"${{LISTEN_HOST:-127.0.0.1}}:{port}:{port}" for port in (1880, 1883, 8780)}


@pytest.mark.slow
def test_compose_refuses_to_start_without_passwords():
    Path(".env").touch()
    result = compose_config()
    assert result.returncode and "passwords.sh" in result.stderr


def resolved(lines=""):
    Path(".env").write_text(lines)
    make_passwords()
    return json.loads(compose_config().stdout)


def rehearsal_lines():
    """Those that the manual gives."""
    manual = (ROOT / "docs/how-to/deployment.md").read_text()
    return "".join(re.findall(r"^(?:COMPOSE_PROFILES|FLOWHAND_REHEARSAL_URL)=.*\n", manual, re.M))


@pytest.mark.slow
def test_two_lines_add_the_scratch_and_its_address_and_change_nothing_else():
    off = resolved()["services"]
    assert "scratch" not in off and "FLOWHAND_REHEARSAL_URL" not in off["worker"]["environment"]
    on = resolved(Path(".env").read_text() + rehearsal_lines())["services"]
    port, workers = on.pop("scratch")["environment"]["FLOWHAND_EDITOR_PORT"], on["worker"]["environment"]
    assert workers.pop("FLOWHAND_REHEARSAL_URL") == f"http://scratch:{port}"
    del workers["COMPOSE_PROFILES"]
    assert on == off


@pytest.mark.slow
def test_the_scratch_shares_a_closed_network_with_the_workers_alone():
    config = resolved(rehearsal_lines())
    joined = {name: set(service["networks"]) for name, service in config["services"].items()}
    assert (joined.pop("scratch"), joined.pop("worker")) == ({"scratch"}, {"default", "scratch"})
    assert all(networks == {"default"} for networks in joined.values())
    network = config["networks"]["scratch"]
    assert network["internal"] and network["enable_ipv6"] is False
    assert network["driver_opts"] == {"com.docker.network.bridge.inhibit_ipv4": "true"}


@pytest.mark.slow
def test_the_scratch_has_no_secret_no_privilege_and_nothing_that_lasts():
    scratch = resolved(rehearsal_lines() + "OPENAI_API_KEY=a-model-key\n")["services"]["scratch"]
    secrets = set(dotenv_values(".env").values()) - {"rehearsal"}
    assert not [secret for secret in secrets if secret in json.dumps(scratch)]
    [mount] = scratch.pop("volumes")
    assert Path(mount["source"]) == Path.cwd() / "deploy/scratch/settings.js"
    assert mount["read_only"] and mount["target"] == scratch["entrypoint"][-1]
    confined = {"user": "1000:1000", "read_only": True, "init": True, "restart": "unless-stopped"}
    confined |= {"cap_drop": ["ALL"], "security_opt": ["no-new-privileges:true"]}
    assert {key: scratch.pop(key) for key in confined} == confined
    assert all(float(scratch.pop(key)) > 0 for key in ("cpus", "mem_limit", "memswap_limit", "pids_limit"))
    harmless = "profiles image entrypoint command environment networks tmpfs ulimits healthcheck logging"
    assert set(scratch) <= set(harmless.split())


@pytest.mark.slow
def test_the_workers_and_the_broker_get_the_device_topics_in_the_env_file():
    topics = {"FLOWHAND_DEVICE_READ": "home/#,plant/+/state", "FLOWHAND_DEVICE_WRITE": "home/+/set"}
    services = resolved("".join(f"{name}={value}\n" for name, value in topics.items()))["services"]
    for name in ("worker", "mosquitto"):
        assert topics.items() <= services[name]["environment"].items()


class Processes:
    """Stands in for the container engine: it turns images, mounts and host names into local ones."""

    def __init__(self, folder, services, stack):
        self.deploy, self._services, self._stack = Deploy(folder), services, stack
        node, red = programs.node_red(CACHE, 4)
        programs_of_images = [Path(node).parent, Path(red).parents[1] / ".bin", Path(sys.executable).parent]
        self._path = os.pathsep.join([*map(str, programs_of_images), search_path()])

    def local(self, text):
        text = text.replace("/etc/flowhand", str(self.deploy.folder)).replace("$$", "$")
        text = re.sub(
            r"^(mosquitto|0\.0\.0\.0)$|(?<=[@/])(mosquitto|valkey|node-red|gateway)(?=:)", "127.0.0.1", text
        )
        return re.sub(
            r"(?<![\w/-])(188[034]|6379|8780|9464)\b", lambda n: str(self.deploy.ports[int(n[0])]), text
        )

    async def start(self, name, port):
        service = self._services[name]
        self.deploy.ports[9464] = free_port()
        variables = {key: self.local(value) for key, value in service["environment"].items() if value}
        variables["PATH"] = self._path
        command = [*map(self.local, service["entrypoint"] or ["flowhand"]), *(service["command"] or ())]
        kind, *check = map(self.local, service["healthcheck"]["test"])
        check = ["sh", "-c", *check] if kind == "CMD-SHELL" else check

        def healthy():
            return subprocess.run(check, env=variables, capture_output=True).returncode == 0

        assert not healthy()
        server = self.deploy.server(name, port, command, **variables)
        server.answers = healthy
        return await asyncio.to_thread(self._stack.enter_context, server)


@pytest.mark.slow
async def test_the_scratch_comes_up_healthy_with_its_own_settings(tmp_path):
    with contextlib.ExitStack() as stack:
        processes = Processes(tmp_path, resolved(rehearsal_lines())["services"], stack)
        scratch = await processes.start("scratch", 1880)
        async with aiohttp.request("GET", f"http://127.0.0.1:{scratch.port}/settings") as reply:
            assert (await reply.json())["functionExternalModules"] is False


async def use_editor(url, password):
    login = {"client_id": "node-red-admin", "grant_type": "password", "scope": "", "username": "owner"}
    async with aiohttp.ClientSession(url) as http:
        async with http.get("/flows") as refused:
            assert refused.status == 401
        async with http.post("/auth/token", json=login | {"password": password}) as reply:
            token = (await reply.json())["access_token"]
        http.headers["Authorization"] = f"Bearer {token}"
        async with http.get("/flowhand/api/status") as sidebar:
            assert (await sidebar.json())["approver"]
        async with http.post(f"/inject/{ASK_NODE}") as reply:
            assert reply.status == 200


async def relay_for_a_device(owner, device_url):
    steps = [{"do": "on_mqtt", "topic": "garage/door"}, {"do": "publish", "topic": "phone/sms"}]
    assert (await owner.ask("@tools:build-flow|" + json.dumps({"label": "Relay", "steps": steps})))[
        "proposals"
    ]
    assert (await owner.ask("/approve"))["decision"]["status"] == "applied"
    async with connect(Settings(mqtt_url=device_url)) as device, asyncio.timeout(20):
        await device.listen(["phone/sms"])
        await device.publish("garage/door", "open")
        assert (await anext(device.messages)).payload == b"open"


@pytest.mark.slow
async def test_the_services_come_up_healthy_answer_the_chat_flow_and_deploy_a_change(tmp_path, model):
    lines = f"FLOWHAND_MODEL=openai:scripted\nFLOWHAND_MODEL_BASE_URL={model.url}\nFLOWHAND_EMBEDDINGS=off\n"
    lines += "MQTT_DEVICES=bridge:pw\n"
    Path(".env").write_text(lines + "FLOWHAND_DEPLOY_WATCH_SECONDS=0.5\nFLOWHAND_MAX_MESSAGE_CHARS=500\n")
    passwords = make_passwords()
    services = json.loads(compose_config().stdout)["services"]
    with contextlib.ExitStack() as stack:
        processes = Processes(tmp_path, services, stack)
        for name, port in (("mosquitto", 1884), ("valkey", 6379)):
            await processes.start(name, port)
        node_red = await processes.start("node-red", 1880)
        workers = [await processes.start("worker", 9464) for _ in range(2)]
        page = f"http://127.0.0.1:{(await processes.start('gateway', 8780)).port}"
        url = processes.local(services["worker"]["environment"]["FLOWHAND_MQTT_URL"])
        async with User(Settings(mqtt_url=url)) as owner:
            owner.home = "owner/node-red"
            await use_editor(f"http://127.0.0.1:{node_red.port}", passwords["EDITOR_PASSWORD"])
            assert (await owner.done())["status"] == "ok"
            await asyncio.to_thread(workers[0].stop)
            assert workers[0].process.returncode == 0
            model.will(calls(("create-flow", {"label": "New", "flow": [{"id": "a", "type": "debug"}]})))
            assert (await owner.ask("Create a flow with a debug node"))["proposals"]
            assert (await owner.ask("/approve"))["decision"]["status"] == "applied"

            # Node-RED's container can reach the workers' port, and log in there.
            as_owner = processes.local(f"mqtt://owner:{passwords['MQTT_OWNER_PASSWORD']}@mosquitto:1884")
            async with connect(
                Settings(mqtt_url=as_owner), session=Session("flowhand-ingress", print)
            ) as other:
                await relay_for_a_device(owner, processes.local("mqtt://bridge:pw@mosquitto:1883"))
                assert other.is_open
        async with Client(page, passwords["HTTP_OWNER_TOKEN"]) as http:
            assert (await http.chat("Hello"))[-1]["status"] == "ok"
            assert (await http.open(json={"message": "x" * 501})).reply.status == 413


@pytest.mark.slow
def test_the_wheel_builds_from_what_the_dockerfile_copies(tmp_path):
    let_in = set(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.M))
    for line in re.findall(r"^COPY ([^-].*) \S+$", (ROOT / "deploy/Dockerfile").read_text(), re.M):
        for name in line.split():
            assert name in let_in
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    subprocess.run([sys.executable, "-m", "uv", "build", "--quiet", "--wheel"], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        names = {name.removeprefix("flowhand/") for name in wheel.namelist()}
    assert {"app.py", "gateway/page/index.html", "_shipped/locales/en-US/messages.json"} <= names
    assert "_shipped/deploy/node-red/sidebar/package.json" in names
