"""Tries each outside part, and says how to mend what fails."""

import asyncio
import contextlib
import logging
import re
import shutil
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import aclosing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import aiomqtt
import orjson
import structlog
from redis.exceptions import AuthenticationError, RedisError, ResponseError

from flowhand.changes.rehearsal.sandbox_process import why_not_isolated
from flowhand.devices.scope import ENTITIES, Scope
from flowhand.errors import Failure, SetupError
from flowhand.locales.catalogue import Locales
from flowhand.mqtt.client import Client, Refused, Session, connect
from flowhand.nodered.admin import NodeRed
from flowhand.protocol.ids import new_id
from flowhand.settings import Settings
from flowhand.store.client import Store
from flowhand.urls import login_of, public, with_login

State = Literal["ok", "note", "failed"]
_REFUSED_LOGIN = {4, 5, 134, 135}
_ECHO_SECONDS = 5
_DEVICE_SECONDS = 3
_LEAK_SECONDS = 1


@dataclass(frozen=True)
class Result:
    part: str
    state: State
    detail: str

    def __str__(self) -> str:
        return f"{'FAILED' if self.state == 'failed' else self.state:<7}{self.part:<10}{self.detail}"


Check = Callable[[Settings], Coroutine[Any, Any, Result]]
Outcome = tuple[State, str]


def _check(part: str) -> Callable[[Callable[[Settings], Awaitable[Outcome]]], Check]:
    """Whatever a server says, the result is one line without the settings' secrets."""

    def decorate(attempt: Callable[[Settings], Awaitable[Outcome]]) -> Check:
        async def check(settings: Settings) -> Result:
            try:
                state, detail = await attempt(settings)
            except Failure as failure:
                state, detail = "failed", Locales().english.problem(failure).message
            except SetupError as error:
                state, detail = "failed", str(error)
            for secret in sorted(settings.secrets(), key=len, reverse=True):
                detail = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", detail)
            return Result(part, state, " ".join(detail.split()))

        return check

    return decorate


@_check("broker")
async def broker(settings: Settings) -> Outcome:
    """A broker drops what its access rules forbid without a word, so send a message and wait for it."""
    address, prefix = public(settings.mqtt_url), settings.topic_prefix
    topic = f"{prefix}/chat/doctor/{new_id()}/probe"
    try:
        async with connect(settings) as client:
            if not await _echoes(client, topic):
                return "failed", f"{address} passed no message on. Let this login read and write {prefix}/#."
        # On 3.1.1 a session cannot expire, so one made for a trial would stay.
        if client.speaks_5 and not await _keeps_for_later(settings, topic):
            remedy = "In Mosquitto, set `per_listener_settings false`."
            return "note", f"{address} loses requests that arrive while no worker is connected. {remedy}"
        return "ok", address
    except aiomqtt.MqttError as error:
        code = getattr(error, "rc", None)
        if getattr(code, "value", code) in _REFUSED_LOGIN:
            return "failed", f"{address} refused the login. Put a valid one in FLOWHAND_MQTT_URL."
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            remedy = "Name its authority's file in FLOWHAND_MQTT_CA_FILE, and use a host name that it lists."
            return "failed", f"The certificate of {address} is not trusted ({error}). {remedy}"
        if settings.mqtt_url.startswith(("mqtts:", "wss:")):
            remedy = "Check FLOWHAND_MQTT_URL. If it wants a certificate, check FLOWHAND_MQTT_CERT_FILE."
            return "failed", f"{address} does not answer ({error}). {remedy}"
        return "failed", f"{address} does not answer ({error}). Start it, or correct FLOWHAND_MQTT_URL."


async def _echoes(client: Client, topic: str) -> bool:
    with contextlib.suppress(TimeoutError, aiomqtt.MqttError):
        async with asyncio.timeout(_ECHO_SECONDS):
            await client.listen([topic])
            await client.publish(topic, b"probe", qos=1)
            return bool(await anext(client.messages))
    return False


async def _keeps_for_later(settings: Settings, topic: str) -> bool:
    kept = asyncio.Event()
    session = Session(f"flowhand-doctor-{new_id()[:7]}", lambda *_: kept.set(), expiry_seconds=30)
    async with connect(settings, session=session) as client:
        await client.listen([topic])
    async with connect(settings) as client:
        await client.publish(topic, b"probe", qos=1)
    async with connect(settings, session=session):
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(kept.wait(), _ECHO_SECONDS)
    return kept.is_set()


@_check("access")
async def access(settings: Settings) -> Outcome:
    """Tries to reach a made-up user's conversation as others would, on a topic that no worker reads."""
    user, own = f"doctor-{new_id()[:12]}", settings.mqtt_url
    topic = f"{settings.topic_prefix}/chat/{user}/{new_id()}/probe"
    others = {
        "A client with no login": with_login(own, "", ""),
        # A broker that checks no password lets a client pick its user, whatever its access rules say.
        "A client with a made-up login": with_login(own, user, new_id()),
    }
    owner = f"The login {login_of(settings.owner_mqtt_url or '')[0]}"
    if settings.owner_mqtt_url:
        others[owner] = settings.owner_mqtt_url
    for who, url in others.items():
        other = settings.model_copy(update={"mqtt_url": url, "mqtt_cert_file": None})
        try:
            rights = await _rights(settings, other, topic)
        except aiomqtt.MqttError:
            return "note", "Not tried, since the broker passes no message on for FLOWHAND_MQTT_URL."
        if rights is None and who == owner:
            return "note", f"{owner} could not connect, and was not tried. Correct FLOWHAND_OWNER_MQTT_URL."
        if rights:
            remedy = "Require logins, and give the broker the rules in deploy/mosquitto/flowhand.acl."
            return "note", f"{who} can {' and '.join(rights)} other users' conversations. {remedy}"
    if settings.owner_mqtt_url:
        return "ok", f"{owner} and strangers are kept out of other users' conversations"
    return "ok", "Strangers are kept out. To try a user's login too, set FLOWHAND_OWNER_MQTT_URL."


async def _rights(own: Settings, other: Settings, topic: str) -> list[str] | None:
    """What `other` may do on a topic, or None if it cannot connect."""
    async with connect(own) as worker, contextlib.AsyncExitStack() as stack:
        if not await _echoes(worker, topic):
            raise aiomqtt.MqttError("No echo")
        try:
            visitor = await stack.enter_async_context(connect(other))
        except aiomqtt.MqttError:
            return None
        rights = []
        # Reading comes first, since some brokers hang up on a client that writes where it may not.
        with contextlib.suppress(aiomqtt.MqttError):
            await visitor.listen([topic])
            rights += ["read"] if await _passes(worker, visitor, topic) else []
        with contextlib.suppress(aiomqtt.MqttError):
            rights += ["write"] if await _passes(visitor, worker, topic) else []
        return rights


async def _passes(sender: Client, receiver: Client, topic: str) -> bool:
    payload = new_id().encode()
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_LEAK_SECONDS):
            await sender.publish(topic, payload)
            async for message in receiver.messages:
                if message.payload == payload:
                    return True
    return False


@_check("Redis")
async def redis(settings: Settings) -> Outcome:
    address = public(settings.redis_url)
    try:
        async with Store(settings) as store:
            info = await store.redis.info()
    except AuthenticationError:
        return "failed", f"{address} refused the login. Put a valid one in FLOWHAND_REDIS_URL."
    except ResponseError as error:
        return "failed", f"{address} refused a command ({error}). Check the login in FLOWHAND_REDIS_URL."
    except RedisError as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            remedy = "Name its authority's file in FLOWHAND_REDIS_CA_FILE, and use a host name that it lists."
            return "failed", f"The certificate of {address} is not trusted ({error}). {remedy}"
        if settings.redis_url.startswith("rediss:") and not settings.redis_cert_file:
            remedy = "Check FLOWHAND_REDIS_URL. If it wants a certificate, set FLOWHAND_REDIS_CERT_FILE."
            return "failed", f"{address} does not answer ({error}). {remedy}"
        return "failed", f"{address} does not answer ({error}). Start it, or correct FLOWHAND_REDIS_URL."
    return judge_redis(address, info)


def judge_redis(address: str, info: Mapping[str, Any]) -> Outcome:
    if int(str(version := info["redis_version"]).partition(".")[0]) < 7:
        return "failed", f"{address} is Redis {version}. Use Redis 7.0 or later, or Valkey."
    if info.get("cluster_enabled"):
        return "failed", f"{address} is a cluster, where the queue cannot run. Use a single server."
    if info.get("role") != "master":
        return "failed", f"{address} is a replica. Name its primary in FLOWHAND_REDIS_URL."
    risks = []
    if not info.get("aof_enabled"):
        risks.append("can lose accepted requests in a crash. Set `appendonly yes`.")
    if info.get("maxmemory") and info.get("maxmemory_policy") != "noeviction":
        risks.append("drops data when it is full. Set `maxmemory-policy noeviction`.")
    return ("note", f"{address} {' It also '.join(risks)}") if risks else ("ok", address)


@_check("model")
async def model(settings: Settings) -> Outcome:
    if not settings.has_model:
        from flowhand.local.data_folder import is_claimed  # It needs fcntl, which `init` does without.

        if is_claimed(settings.data_dir):  # A key that `up` got from its own terminal is written to no file.
            return "note", "Not tried. `flowhand up` has its own: give this command the same key or model."
        return (
            "failed",
            "None is set. Run `flowhand up` for a local one, or set a key such as OPENAI_API_KEY.",
        )
    # LangChain is slow to import, and `up` has no other use for it.
    from flowhand.assistant.model_check import try_models

    notes = await try_models(settings)
    server = f" at {public(settings.model_base_url)}" if settings.model_base_url else ""
    found = f"{settings.default_model or settings.profiles_file}{server}"
    return ("note", " ".join([f"{found} answers.", *notes])) if notes else ("ok", found)


@_check("Node-RED")
async def node_red(settings: Settings) -> Outcome:
    if not settings.nodered_url:
        return "note", "Chat works without it. Set FLOWHAND_NODERED_URL for answers about your own flows."
    async with NodeRed(settings, None) as admin:
        await admin.settings()
    return "ok", public(settings.nodered_url)


@_check("scratch")
async def scratch(settings: Settings) -> Outcome:
    from flowhand.changes.rehearsal.scratch import Scratch

    async with NodeRed(settings, None) as production, aclosing(Scratch(settings, production)) as found:
        await found.inspect()
    return "ok", public(settings.rehearsal_url or "")


@_check("rehearsal")
async def sandbox(settings: Settings) -> Outcome:
    if cause := await why_not_isolated(settings.cache_dir):
        return "failed" if settings.rehearsal else "note", f"Proposals are not tried first. {cause}."
    if not settings.rehearsal:
        return "note", "Off, though the sandbox holds here. Start `flowhand up` again."
    return "ok", "Code in the sandbox can read no file, open no socket and start no process"


@_check("devices")
async def devices(settings: Settings) -> Outcome:
    """Only listens, since a trial message could move a machine."""
    read = Scope(settings.device_read, settings.topic_prefix)
    if own := [each for each in (*settings.device_read, *settings.device_write) if read.is_reserved(each)]:
        return "note", f"No device topic is under {', '.join(own)}, which is Flowhand's or the broker's own."
    silent = list(read.filters)
    try:
        async with connect(settings) as client:
            await client.listen(silent, qos=0)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_DEVICE_SECONDS):
                    while silent:
                        heard = read.matching((await anext(client.messages)).topic.value)
                        silent = [each for each in silent if each not in heard]
    except Refused as error:
        return "failed", f"{error}. Allow it, or correct FLOWHAND_DEVICE_READ."
    except aiomqtt.MqttError:
        return "note", "Not tried, since the broker does not answer for FLOWHAND_MQTT_URL."
    if silent:
        remedy = "If devices publish there, check the spelling and that this login may read it."
        return "note", f"Nothing came on {', '.join(silent)} in {_DEVICE_SECONDS} s. {remedy}"
    found = [f"Messages arrive on {read}."] if read else []
    found += ["Entities were not tried."] * any(each.startswith(ENTITIES) for each in settings.device_read)
    return "ok", " ".join([*found, *(["Commands were not tried."] if settings.device_write else [])])


@_check("locales")
async def locales(settings: Settings) -> Outcome:
    if settings.locales_dir and not settings.locales_dir.is_dir():
        return "failed", f"{settings.locales_dir} is not a folder. Correct FLOWHAND_LOCALES_DIR."
    found = Locales(settings.locales_dir)
    if found.faults:
        return "failed", "; ".join(found.faults)
    return "ok", ", ".join(locale.tag for locale in found)


@_check("MCP")
async def mcp(settings: Settings) -> Outcome:
    """A fault in the file stops a worker. A server that fails does not, and the worker's log names it."""
    from flowhand.redaction import Redactor
    from flowhand.tools import mcp_config

    if not (servers := mcp_config.load(settings, Redactor())):
        return "note", "No server is turned on."
    for name, server in servers.items():
        if server.command and not _is_program(server.command, server.cwd, server.env.get("PATH")):
            return "failed", f"The command of {name} is not found or not executable. Give its full path."
    return "ok", f"{', '.join(servers)} (configured, not started)"


def _is_program(command: str, folder: str, path: str | None) -> bool:
    """As a child process finds it: relative to its folder, or on its own PATH."""
    return bool(shutil.which(Path(folder, command).absolute() if "/" in command else command, path=path))


@_check("worker")
async def worker(settings: Settings) -> Outcome:
    with contextlib.suppress(SetupError):  # The broker's own check tells of this.
        if ready := await worker_ready(settings, 1.5):
            return "ok", f"{ready} is ready"
    return "note", "None is ready, so nobody will answer. Run `flowhand worker` or `flowhand up`."


async def worker_ready(settings: Settings, seconds: float, worker_id: str = "+") -> str | None:
    """The id of a worker that is ready, or that becomes so in time."""
    try:
        async with connect(settings) as client:
            await client.listen([f"{settings.topic_prefix}/workers/{worker_id}"])
            async with asyncio.timeout(seconds):
                async for message in client.messages:
                    with contextlib.suppress(ValueError, TypeError, KeyError):
                        if orjson.loads(message.payload)["state"] == "ready":
                            return message.topic.value.rpartition("/")[2]
    except TimeoutError:
        pass
    except aiomqtt.MqttError as error:
        raise SetupError(f"The broker failed ({error}). Run `flowhand doctor`.") from None
    return None


def silence_logs() -> None:
    """A result says all that a log line would."""
    logging.disable()
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
