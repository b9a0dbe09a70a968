"""Configures and starts Mosquitto, Redis and Node-RED, each in its own folder."""

import base64
import hashlib
import json
import os
import secrets
import shutil
from pathlib import Path

from flowhand import shipped
from flowhand.local.chat_flow import BROKER_NODE, OWNER, broker_address, chat_flow
from flowhand.local.children import LOOPBACK, Child, bare_environment, serve
from flowhand.local.data_folder import DataFolder
from flowhand.local.gateway import sidebars_token
from flowhand.local.private_files import write_private
from flowhand.settings import Settings
from flowhand.urls import login_of

WORKER_LOGIN, DEVICES_LOGIN = "flowhand", "devices"


def mosquitto(program: Path, data: DataFolder, topic_prefix: str) -> tuple[Child, int]:
    folder = data.folder("mosquitto")
    users = (WORKER_LOGIN, OWNER, DEVICES_LOGIN)
    logins = [f"{user}:{_hashed(data.password(f'mqtt-{user}'))}\n" for user in users]
    write_private(folder / "passwords", "".join(logins))
    write_private(
        folder / "acl",
        f"user {WORKER_LOGIN}\ntopic readwrite #\n\n"
        f"user {OWNER}\ntopic readwrite {topic_prefix}/chat/{OWNER}/#\n"
        f"topic readwrite {topic_prefix}/chat/dashboard/#\n\n"
        f"user {DEVICES_LOGIN}\ntopic readwrite #\ntopic deny {topic_prefix}/#\n",
    )
    lines = [
        (shipped.DEPLOY / "mosquitto/mosquitto.conf").read_text("utf-8"),
        "allow_anonymous false",
        "password_file passwords",
        "acl_file acl",
    ]
    if os.geteuid() == 0:  # It would turn into a user who cannot read this folder.
        lines.append("user root")

    def start(port: int) -> Child:
        write_private(folder / "mosquitto.conf", "\n".join([*lines, f"listener {port} {LOOPBACK}\n"]))
        command = [str(program), "-c", "mosquitto.conf"]
        return Child("Mosquitto", command, data.log("mosquitto"), bare_environment(), folder)

    return serve(start, data.port("mosquitto", 1883))


def _hashed(password: str) -> str:
    """As `mosquitto_passwd` does it, which takes the password where `ps` shows it."""
    salt, rounds = secrets.token_bytes(12), 101
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, rounds)
    return f"$7${rounds}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"


def redis(program: Path, data: DataFolder) -> tuple[Child, int]:
    folder = data.folder("redis")
    lines = [
        f"bind {LOOPBACK}",
        f"requirepass {data.password('redis')}",
        "appendonly yes",
        "appendfsync always",  # An accepted request outlives a power cut.
        'save ""',
        "maxmemory-policy noeviction",
    ]

    def start(port: int) -> Child:
        write_private(folder / "redis.conf", "\n".join([*lines, f"port {port}\n"]))
        # Redis refuses to start under a locale that is not installed, as ssh often passes on.
        environment = bare_environment() | {"LC_ALL": "C"}
        return Child("Redis", [program, "./redis.conf"], data.log("redis"), environment, folder)

    return serve(start, data.port("redis", 16379))


def editors_token(data: DataFolder) -> str:
    return data.password("node-red-token")


def node_red(
    command: list[str],
    data: DataFolder,
    settings: Settings,
    host: str,
    password: str,
    gateway_url: str | None = None,
) -> tuple[Child, int]:
    """`settings` name the broker and the logins for its flows. `password` is the editor's."""
    folder = data.folder("node-red")
    shutil.copyfile(shipped.DEPLOY / "node-red/settings.js", folder / "settings.js")
    if not (folder / "flows.json").exists():
        _preload(folder, settings)
    broker_host, broker_port = broker_address(settings.mqtt_url)
    broker_user, broker_password = login_of(settings.mqtt_url)
    devices_user, devices_password = login_of(settings.devices_mqtt_url or settings.mqtt_url)
    environment = bare_environment() | {
        # Installing a node runs the npm that is beside this Node.js.
        "PATH": os.pathsep.join([str(Path(command[0]).parent), *os.get_exec_path()]),
        "NODE_RED_DISABLE_TELEMETRY": "1",
        "npm_config_update_notifier": "false",
        "FLOWHAND_EDITOR_HOST": host,
        "FLOWHAND_EDITOR_PASSWORD": password,
        "FLOWHAND_EDITOR_TOKEN": editors_token(data),
        "FLOWHAND_NODES_DIR": str(shipped.DEPLOY / "node-red"),
        "FLOWHAND_GATEWAY_URL": gateway_url or "",
        "FLOWHAND_GATEWAY_TOKEN": sidebars_token(data),
        "FLOWHAND_BROKER_HOST": broker_host,
        "FLOWHAND_BROKER_PORT": broker_port,
        "FLOWHAND_BROKER_USER": broker_user,
        "FLOWHAND_BROKER_PASSWORD": broker_password,
        "FLOWHAND_DEVICES_USER": devices_user,
        "FLOWHAND_DEVICES_PASSWORD": devices_password,
    }
    command = [*command, "--userDir", str(folder), "--settings", str(folder / "settings.js")]

    def start(port: int) -> Child:
        address = {"FLOWHAND_EDITOR_PORT": str(port)}
        return Child("Node-RED", command, data.log("node-red"), environment | address, folder)

    return serve(start, data.port("node-red", 1880), host)


def _preload(folder: Path, settings: Settings) -> None:
    """The flow reads its broker from variables, so that a new port never means rewriting the user's flows."""
    flow = chat_flow(settings, address=("${FLOWHAND_BROKER_HOST}", "${FLOWHAND_BROKER_PORT}"))
    logins = {BROKER_NODE: {"user": "${FLOWHAND_BROKER_USER}", "password": "${FLOWHAND_BROKER_PASSWORD}"}}
    if not (folder / "flows_cred.json").exists():
        write_private(folder / "flows_cred.json", json.dumps(logins))
    write_private(folder / "flows.json", flow)
