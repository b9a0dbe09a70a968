"""Tries each outside part, and says how to mend what fails."""

import asyncio
import contextlib
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

import aiomqtt
import orjson
import structlog
from redis.exceptions import AuthenticationError, RedisError, ResponseError

from flowhand.errors import Failure, SetupError
from flowhand.local.addresses import public
from flowhand.locales.catalogue import Locales
from flowhand.mqtt.client import connect
from flowhand.nodered.admin import NodeRed
from flowhand.protocol.ids import new_id
from flowhand.settings import Settings
from flowhand.store.client import Store

State = Literal["ok", "note", "failed"]
_REFUSED_LOGIN = {4, 5, 134, 135}
_ECHO_SECONDS = 5
_MODEL_SECONDS = 60


@dataclass(frozen=True)
class Result:
    part: str
    state: State
    detail: str

    def __str__(self) -> str:
        return f"{'FAILED' if self.state == 'failed' else self.state:<7}{self.part:<10}{self.detail}"


Check = Callable[[Settings], Awaitable[Result]]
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
            with contextlib.suppress(TimeoutError, aiomqtt.MqttError):
                async with asyncio.timeout(_ECHO_SECONDS):
                    await client.listen([topic])
                    await client.publish(topic, b"probe", qos=1)
                    await anext(client.messages)
                    return "ok", address
            return "failed", f"{address} passed no message on. Let this login read and write {prefix}/#."
    except aiomqtt.MqttError as error:
        code = getattr(error, "rc", None)
        if getattr(code, "value", code) in _REFUSED_LOGIN:
            return "failed", f"{address} refused the login. Put a valid one in FLOWHAND_MQTT_URL."
        if "CERTIFICATE" in str(error):
            remedy = "Name its authority's file in FLOWHAND_MQTT_CA_FILE, and use a host name that it lists."
            return "failed", f"The certificate of {address} is not trusted ({error}). {remedy}"
        return "failed", f"{address} does not answer ({error}). Start it, or correct FLOWHAND_MQTT_URL."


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
        return "failed", f"{address} does not answer ({error}). Start it, or correct FLOWHAND_REDIS_URL."
    if int(str(info["redis_version"]).partition(".")[0]) < 7 or info.get("cluster_enabled"):
        return "failed", f"{address} is older than Redis 7.0 or a cluster. Use one Redis 7 or Valkey server."
    if info.get("role") != "master":
        return "failed", f"{address} is a replica. Name its primary in FLOWHAND_REDIS_URL."
    if not info.get("aof_enabled"):
        return "note", f"{address} can lose accepted requests in a crash. Set `appendonly yes`."
    if info.get("maxmemory") and info.get("maxmemory_policy") != "noeviction":
        return "note", f"{address} drops data when it is full. Set `maxmemory-policy noeviction`."
    return "ok", address


@_check("model")
async def model(settings: Settings) -> Outcome:
    if not settings.has_model:
        return (
            "failed",
            "None is set. Run `flowhand up` for a local one, or set a key such as OPENAI_API_KEY.",
        )
    from flowhand.llm.models import Models  # LangChain is slow to import, and `up` has no other use for it.

    try:
        async with asyncio.timeout(_MODEL_SECONDS), Models(settings) as models:
            await models.probe()
    except TimeoutError:
        return "failed", f"No answer in {_MODEL_SECONDS} s. Check its server and FLOWHAND_MODEL_BASE_URL."
    server = f" at {public(settings.model_base_url)}" if settings.model_base_url else ""
    return "ok", f"{settings.default_model or settings.profiles_file}{server}"


@_check("Node-RED")
async def node_red(settings: Settings) -> Outcome:
    if not settings.nodered_url:
        return "note", "Chat works without it. Set FLOWHAND_NODERED_URL for answers about your own flows."
    async with NodeRed(settings, None) as admin:
        await admin.settings()
    return "ok", public(settings.nodered_url)


@_check("locales")
async def locales(settings: Settings) -> Outcome:
    if settings.locales_dir and not settings.locales_dir.is_dir():
        return "failed", f"{settings.locales_dir} is not a folder. Correct FLOWHAND_LOCALES_DIR."
    found = Locales(settings.locales_dir)
    if found.faults:
        return "failed", "; ".join(found.faults)
    return "ok", ", ".join(locale.tag for locale in found)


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
