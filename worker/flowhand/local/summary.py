"""What `up` tells the user once everything runs. It names where passwords are.

Only a terminal is shown the links that log in: other output may end up in a log.
"""

import shlex
import socket
import sys
from pathlib import Path
from shutil import which
from urllib.parse import urlsplit

from flowhand import shipped
from flowhand.llm.addresses import is_this_machine
from flowhand.local import gateway, servers
from flowhand.local.chat_flow import OWNER, chat_flow
from flowhand.local.prerequisites import Prerequisites
from flowhand.local.stack import OWNER_URL, Stack
from flowhand.settings import STACK_FILE, Settings
from flowhand.urls import public


def describe(stack: Stack, parts: Prerequisites, listen: str) -> str:
    settings = stack.settings
    folder = settings.data_dir
    editor = public(settings.nodered_url or "")
    if parts.node_red:
        login = f"/?access_token={servers.editors_token(stack.data)}" if sys.stdout.isatty() else ""
        editor = _for_others(editor, listen) + login
    page = _for_others(stack.gateway_url or "", stack.page_host(listen))
    rows = {
        "Chat": f"{page}/#token={gateway.owners_token(stack.data)}" if sys.stdout.isatty() else f"{page}/",
        "Node-RED": editor,
        "Broker": public(settings.mqtt_url),
        "Redis": public(settings.redis_url),
        "Model": parts.model.hub_id if parts.model else settings.default_model or "by profile",
        "Rehearsal": _rehearsal(settings, parts),
        "Data": folder,
        "Logins": folder / STACK_FILE,
    }
    table = [f"  {name:<10}{value}" for name, value in rows.items()]
    return "\n".join([*table, "", *_next_steps(stack, parts, listen)])


def _rehearsal(settings: Settings, parts: Prerequisites) -> str:
    if parts.no_sandbox:
        return f"off, so proposals are not tried first. {parts.no_sandbox}."
    if not settings.rehearses:
        return "off"
    return public(settings.rehearsal_url) if settings.rehearsal_url else "on, in a sandbox"


def _for_others(url: str, host: str) -> str:
    return f"http://{socket.gethostname()}:{urlsplit(url).port}" if host in ("0.0.0.0", "::") else url


def _sidebar_steps(stack: Stack, listen: str) -> list[str]:
    host, package = stack.page_host(listen), shlex.quote(str(shipped.DEPLOY / "node-red/sidebar"))
    steps = [
        "For the sidebar, run this in its folder (~/.node-red), on a copy if it is on another machine:",
        f"  npm install --install-links --no-audit {package}",
        f"Then add this to its settings.js, with the token after *= in {STACK_FILE}, and restart it:",
        f'  flowhand: {{ url: "{_for_others(stack.gateway_url or "", host)}", token: "..." }},',
    ]
    if is_this_machine(host):
        steps.append("From another machine or a container, that address needs --listen.")
    return steps


def _next_steps(stack: Stack, parts: Prerequisites, listen: str) -> list[str]:
    settings = stack.settings
    token = "" if sys.stdout.isatty() else f", with the token after {OWNER}= in {STACK_FILE}"
    steps = [f"Open the chat in a browser{token}."]
    if parts.node_red:
        steps.append("In Node-RED, use the Flowhand sidebar, or the button on Ask in the tab Flowhand chat.")
        steps.append(f"If it asks, log in as {OWNER}, with FLOWHAND_NODERED_PASSWORD from {STACK_FILE}.")
    else:
        flow = settings.data_dir / "flowhand-chat.json"
        flow.write_text(chat_flow(settings), "utf-8")
        login = f"the login in {OWNER_URL} of {STACK_FILE}" if parts.mosquitto else "your broker's login"
        steps.append(
            f"In your Node-RED, import {flow} (menu, Import), give its broker node {login}, and deploy."
        )
        if parts.mosquitto:
            steps.append("This broker is reachable from this machine only. FLOWHAND_MQTT_URL names another.")
        steps += _sidebar_steps(stack, listen)
    steps.append(f'Or, in another terminal: {_ask_command(settings.data_dir)} "your question"')
    if not parts.mosquitto and "FLOWHAND_APPROVE_VIA" in stack.variables:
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
