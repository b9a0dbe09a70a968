"""What `up` tells the user once everything runs. It names where passwords are, and shows none."""

import shlex
import socket
import sys
from pathlib import Path
from shutil import which
from urllib.parse import urlsplit

from flowhand.local.addresses import public
from flowhand.local.chat_flow import OWNER, chat_flow
from flowhand.local.stack import OWNER_URL, Stack, is_loopback
from flowhand.local.supplies import Supplies
from flowhand.settings import STACK_FILE, Settings


def describe(stack: Stack, supplies: Supplies, listen: str) -> str:
    settings = stack.settings
    folder = settings.data_dir
    editor = public(settings.nodered_url or "")
    if supplies.node_red and listen in ("0.0.0.0", "::"):
        editor = f"http://{socket.gethostname()}:{urlsplit(editor).port}"
    rows = {
        "Node-RED": editor,
        "Broker": public(settings.mqtt_url),
        "Redis": public(settings.redis_url),
        "Model": supplies.model.hub_id if supplies.model else settings.default_model or "by profile",
        "Data": folder,
        "Logins": folder / STACK_FILE,
    }
    table = [f"  {name:<10}{value}" for name, value in rows.items()]
    return "\n".join([*table, "", *_next_steps(stack, supplies, listen)])


def _next_steps(stack: Stack, supplies: Supplies, listen: str) -> list[str]:
    settings = stack.settings
    if supplies.node_red:
        steps = ["Open Node-RED and press the button on Ask in the tab Flowhand chat."]
        if not is_loopback(listen):
            steps.append(f"Log in as {OWNER}, with FLOWHAND_NODERED_PASSWORD from {STACK_FILE}.")
    else:
        flow = settings.data_dir / "flowhand-chat.json"
        flow.write_text(chat_flow(settings), "utf-8")
        login = f"the login in {OWNER_URL} of {STACK_FILE}" if supplies.mosquitto else "your broker's login"
        steps = [f"In your Node-RED, import {flow} (menu, Import), give its broker node {login}, and deploy."]
        if supplies.mosquitto:
            steps.append("This broker is reachable from this machine only. FLOWHAND_MQTT_URL names another.")
    steps.append(f'Or, in another terminal: {_ask_command(settings.data_dir)} "your question"')
    if not supplies.mosquitto and "FLOWHAND_APPROVE_VIA" in stack.variables:
        steps.append(
            "Approvals over MQTT are off, as a device on your broker might name any user. "
            "Once its ACL prevents that, set FLOWHAND_APPROVE_VIA=mqtt,redis,http."
        )
    return steps


def _ask_command(folder: Path) -> str:
    """`make run` does not put the command on PATH."""
    program = ["flowhand"] if which("flowhand") else [sys.executable, "-m", "flowhand"]
    is_default = folder == Settings.model_fields["data_dir"].get_default(call_default_factory=True)
    return shlex.join([*program, "ask", *([] if is_default else ["--data-dir", str(folder)])])
