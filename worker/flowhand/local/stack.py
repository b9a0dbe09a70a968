"""Starts what is not configured, then a worker that is handed the addresses."""

import asyncio
import os
import secrets
import sys
from collections.abc import Coroutine
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from flowhand.errors import SetupError
from flowhand.local import checks, gateway, model, servers
from flowhand.local.chat_flow import OWNER
from flowhand.local.children import LOOPBACK, Child
from flowhand.local.data_folder import DataFolder
from flowhand.local.prerequisites import Prerequisites
from flowhand.local.private_files import with_variables, write_private
from flowhand.settings import STACK_FILE, Settings, load_settings, stack_servers, variable, variable_name

T = TypeVar("T")

OWNER_URL, DEVICES_URL = "FLOWHAND_OWNER_MQTT_URL", "FLOWHAND_DEVICES_MQTT_URL"
_READY_SECONDS = 300
# Someone is waiting at the terminal. A turn that needs longer is handed back, and runs at the next start.
_DRAIN_SECONDS = 3
LOCAL_MODEL_TUNING: dict[str, Any] = {
    "concurrency": 1,
    "turn_timeout_seconds": 900,
    "model_tool_calls": "guided",
    # Ollama's default of 1 would now and then pick an unlikely operator or topic for a flow.
    "temperature": 0,
    "prompt_tokens": 2400,
    "max_tokens": 768,
}


def model_tuning(own: Settings) -> tuple[dict[str, str], int]:
    """The variables for the local model that the user has not set, and a context that fits the budgets."""
    unset = {field: value for field, value in LOCAL_MODEL_TUNING.items() if field not in own.model_fields_set}
    tuned = own.model_copy(update=unset)
    # The prompt's size is an estimate, and Ollama silently cuts the start off one that is too long.
    context = max(model.CONTEXT_TOKENS, tuned.prompt_tokens * 4 // 3 + (tuned.max_tokens or 0))
    return {variable_name(field): str(value) for field, value in unset.items()}, context


class Stack(ExitStack):
    """Leaving it stops the children, the worker first."""

    def __init__(self, own: Settings, data: DataFolder) -> None:
        super().__init__()
        self.settings = own
        self.variables: dict[str, str] = {}
        self.gateway_url: str | None = None
        self.data = data
        self._own = own
        self._drain = own.drain_seconds if "drain_seconds" in own.model_fields_set else _DRAIN_SECONDS
        self._children: list[Child] = []

    def start(self, parts: Prerequisites, listen: str, *, http: bool) -> None:
        if parts.mosquitto:
            self._start_broker(parts.mosquitto)
        if parts.redis:
            port = self._keep("redis", servers.redis(parts.redis, self.data))
            self.variables["FLOWHAND_REDIS_URL"] = f"redis://:{self.data.password('redis')}@{LOOPBACK}:{port}"
        if parts.model:
            self._start_model(parts.model)
        self.variables[gateway.TOKENS] = gateway.made_tokens(self.data)
        if http:
            self._start_gateway(self.page_host(listen))
        if parts.node_red:
            self._start_node_red(parts.node_red, listen)
        if self._own.wants_sandbox:
            self.variables["FLOWHAND_REHEARSAL"] = "off" if parts.no_sandbox else "on"
        # On someone else's broker, any device might name any user.
        ways = "mqtt,redis,http" if parts.mosquitto else "redis,http"
        approval = {"FLOWHAND_APPROVERS": OWNER, "FLOWHAND_APPROVE_VIA": ways}
        self.variables |= {name: value for name, value in approval.items() if not variable(name)}
        write_private(
            self.data.path / STACK_FILE, with_variables("", self.variables | stack_servers(self._own))
        )
        self.settings = load_settings(self.data.path)
        self.watch(self._require_own_servers(parts))
        self._start_worker()

    def page_host(self, listen: str) -> str:
        return self._own.http_host.strip("[]") if listen == LOOPBACK else listen

    def watch(self, work: Coroutine[Any, Any, T]) -> T:
        """Run `work`, unless a child ends first."""

        async def watching() -> T:
            task = asyncio.create_task(work)
            while not task.done():
                await asyncio.wait([task], timeout=0.2)
                for child in self._children:
                    child.check()
            return task.result()

        return asyncio.run(watching())

    def _keep(self, server: str, started: tuple[Child, int]) -> int:
        child, port = started
        self._children.append(self.enter_context(child))
        self.data.keep_port(server, port)
        return port

    def _start_broker(self, program: Path) -> None:
        port = self._keep("mosquitto", servers.mosquitto(program, self.data, self._own.topic_prefix))
        users = {
            "FLOWHAND_MQTT_URL": servers.WORKER_LOGIN,
            OWNER_URL: OWNER,
            DEVICES_URL: servers.DEVICES_LOGIN,
        }
        for name, user in users.items():
            self.variables[name] = f"mqtt://{user}:{self.data.password(f'mqtt-{user}')}@{LOOPBACK}:{port}"

    def _start_gateway(self, host: str) -> None:
        port = self._keep("gateway", gateway.start(self._own, self.data, host, self._environment()))
        self.variables["FLOWHAND_HTTP_PORT"] = str(port)
        self.gateway_url = gateway.local_url(host, port)

    def _start_node_red(self, command: list[str], listen: str) -> None:
        password = self.data.password("node-red")
        urls = {
            "mqtt_url": self.variables.get(OWNER_URL, self._own.mqtt_url),
            "devices_mqtt_url": self.variables.get(DEVICES_URL, self._own.devices_mqtt_url),
        }
        for_flow = self._own.model_copy(update=urls)
        started = servers.node_red(command, self.data, for_flow, listen, password, self.gateway_url)
        self.variables |= {
            "FLOWHAND_NODERED_URL": gateway.local_url(listen, self._keep("node-red", started)),
            "FLOWHAND_NODERED_USERNAME": OWNER,
            "FLOWHAND_NODERED_PASSWORD": password,
            "FLOWHAND_NODERED_TOKEN": servers.editors_token(self.data),
        }

    def _start_model(self, local: model.LocalModel) -> None:
        tuning, context = model_tuning(self._own)
        data = self.data
        started = local.serve(
            data.folder("ollama"), data.log("ollama"), data.port("ollama", model.PORT), context
        )
        address = f"http://{LOOPBACK}:{self._keep('ollama', started)}/v1"
        self.variables |= {
            "FLOWHAND_MODEL": f"openai:{local.name}",
            "FLOWHAND_MODEL_BASE_URL": address,
        } | tuning

    async def _require_own_servers(self, parts: Prerequisites) -> None:
        """A worker would wait for a wrong address for ever."""
        for supplied, check in ((parts.mosquitto, checks.broker), (parts.redis, checks.redis)):
            if not supplied and (result := await check(self.settings)).state == "failed":
                raise SetupError(f"{result.part}: {result.detail}")

    def _environment(self) -> dict[str, str]:
        environment = os.environ | self.variables | {"FLOWHAND_DRAIN_SECONDS": str(self._drain)}
        del environment[gateway.TOKENS]
        return environment | gateway.all_tokens(self._own, self.data)

    def _start_worker(self) -> None:
        # A new id each time, so that what a killed worker left on the broker is not taken for readiness.
        worker_id = f"up-{secrets.token_hex(4)}"
        environment = self._environment() | {"FLOWHAND_WORKER_ID": worker_id}
        command = [sys.executable, "-P", "-m", "flowhand", "worker", "--data-dir", str(self.data.path)]
        worker = Child("The worker", command, self.data.log("worker"), environment)
        worker.stop_seconds += self._drain
        self._children.append(self.enter_context(worker))
        if not self.watch(checks.worker_ready(self.settings, _READY_SECONDS, worker_id)):
            raise SetupError(f"The worker was not ready in {_READY_SECONDS} s. See why in {worker.log}")
