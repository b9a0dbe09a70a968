"""Wires a worker together, and runs it from start to a drained stop."""

import asyncio
import contextlib
import gc
import re
import signal
import socket
from functools import partial
from typing import Any

import aiomqtt
import structlog

from flowhand.assistant.services import Services
from flowhand.changes.decisions import Decisions, Performer
from flowhand.changes.deployment import Site
from flowhand.changes.drafting import FlowDrafts
from flowhand.changes.entity_order import EntityOrders
from flowhand.changes.ledger import Ledger
from flowhand.changes.observations import Observations, Observer
from flowhand.changes.proposals import Proposals
from flowhand.devices.devices import Devices
from flowhand.devices.home_assistant.home import Home
from flowhand.errors import SetupError
from flowhand.flows.blueprints.collection import Blueprints
from flowhand.guided.loader import TaggerLoader
from flowhand.ingress.admission import Admission
from flowhand.ingress.leader import Leader
from flowhand.intent.planner import Planner
from flowhand.llm.embeddings import Embedder
from flowhand.llm.models import Models
from flowhand.locales.catalogue import Locales
from flowhand.logs import configure_logs
from flowhand.memory.memory import Memory
from flowhand.metrics import Metrics
from flowhand.mqtt.outbox import Outbox
from flowhand.mqtt.topics import Topics
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.palette import LivePalette
from flowhand.open_files import allow_open_files
from flowhand.protocol.decoding import Kind
from flowhand.protocol.ids import new_id
from flowhand.queue.event_streams import EventStreams
from flowhand.queue.inboxes import Inboxes
from flowhand.queue.replies import Replies
from flowhand.queue.tickets import Tickets
from flowhand.redaction import Redactor
from flowhand.runner.calls import Calls
from flowhand.runner.presence import Presence
from flowhand.runner.runner import Runner, Work
from flowhand.runner.turns import Turns
from flowhand.settings import Settings
from flowhand.store.client import Store, persist
from flowhand.store.journal import Journal
from flowhand.tasks import running
from flowhand.tools.built_in import declarations
from flowhand.tools.declaration import Resources
from flowhand.tools.mcp_policy import MCP_CALL, McpPolicy
from flowhand.tools.toolbox import Toolbox

log = structlog.get_logger()

_LOCALES_SECONDS = 1
_WATCH_SECONDS = 0.1
_GOODBYE_SECONDS = 2
_SPARE_FILES = 512
# One turn makes more objects than the default, and nearly all go by their reference counts.
_GC_OBJECTS = 10_000


async def run_worker(settings: Settings) -> None:
    redactor = Redactor(settings.secrets())
    configure_logs(settings.log_level, redactor)
    allow_open_files(2 * settings.concurrency + _SPARE_FILES)  # Each running turn has a socket to its model.
    try:
        async with contextlib.AsyncExitStack() as stack:
            embedder = Embedder(settings)
            await Worker(await _services(settings, redactor, embedder, stack), embedder).run()
    except* SetupError as errors:
        error: BaseException = errors
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        raise error from None


async def _services(
    settings: Settings, redactor: Redactor, embedder: Embedder, stack: contextlib.AsyncExitStack
) -> Services:
    enter = stack.enter_async_context
    store = await enter(Store(settings))
    locales = Locales(settings.locales_dir)
    models = await enter(Models(settings, redactor))
    await enter(contextlib.aclosing(embedder))
    blueprints = Blueprints(settings.blueprints_folder)
    memory = await enter(Memory(store, embedder, redactor, settings.memory_retention_days, blueprints))
    nodered = await enter(NodeRed(settings, store))
    home = Home(nodered, locales, settings.device_read, settings.device_write)
    if home.write and nodered.configured:
        await enter(running(EntityOrders(nodered, store, settings).keep_sweeping()))
    if (devices := Devices(settings, store, redactor, home)).has_topics:
        from flowhand.devices.watcher import Watcher

        await enter(running(Watcher(settings, store, redactor).run()))
    rehearser = None
    if settings.rehearses:
        from flowhand.changes.rehearsal.rehearser import Rehearser

        rehearser = await enter(contextlib.aclosing(Rehearser(settings, nodered, redactor, devices.samples)))
    palette, observations, ledger = LivePalette(nodered), Observations(store), Ledger(store)
    site = Site(nodered, palette, ledger, observations, redactor, store.keys, settings.deploy_watch_seconds)
    # Tools make proposals, and an approval may run a tool: the performers close that circle.
    performers: dict[str, Performer] = {}
    decisions = Decisions(site, store, settings, performers)
    resources = Resources(
        settings=settings,
        redactor=redactor,
        store=store,
        nodered=nodered,
        palette=palette,
        observations=observations,
        proposals=Proposals(store, settings, decisions),
        drafts=FlowDrafts(nodered, palette, redactor, rehearser),
        memory=memory,
        devices=devices,
        blueprints=blueprints,
        rehearsal_seconds=rehearser.longest_seconds if rehearser else 0,
    )
    tools = [each.tool(resources) for each in declarations().values()]
    policy = McpPolicy(resources.proposals, Journal(store), redactor)
    toolbox = await enter(Toolbox(settings, redactor, tools, policy, ledger.last_change))
    performers[MCP_CALL] = toolbox.run_approved
    for each in declarations().values():
        performers |= {kind: partial(perform, resources) for kind, perform in each.performers.items()}
    if nodered.configured:
        await enter(running(Observer(nodered, store, redactor, settings.lease_seconds).run()))
    await enter(decisions)
    planner, tagger = Planner(locales, embedder), TaggerLoader(settings.cache_dir)
    return Services(
        **vars(resources), locales=locales, planner=planner, models=models, toolbox=toolbox, tagger=tagger
    )


class Worker:
    def __init__(self, services: Services, embedder: Embedder) -> None:
        settings = self._settings = services.settings
        store = self._store = services.store
        self._services, self._embedder = services, embedder
        host = re.sub(r"[^\w.-]", "-", socket.gethostname())[:40]
        self._id = settings.worker_id or f"{host}-{new_id()[:8]}"
        # Unique even when the id is set, so that a restarted worker inherits no lease and no claim.
        name = f"{self._id}:{new_id()[:8]}"
        topic = Topics(settings.topic_prefix).worker(self._id)
        self._outbox = Outbox(settings, aiomqtt.Will(topic, b"", qos=1, retain=True))
        self._presence = Presence(self._outbox, topic)
        self._streams = EventStreams(store)
        replies, inboxes = Replies(self._outbox, self._streams, settings), Inboxes(store, settings)
        self._prometheus = None
        if settings.metrics_port:
            from flowhand.runner.prometheus import Prometheus

            self._prometheus = Prometheus(services.toolbox.__contains__)
        metrics = self._prometheus or Metrics()
        admission = Admission(inboxes, replies, services.locales, settings, metrics)
        self._leader = Leader(admission, store, settings, name)

        def runner(kind: Kind, work: Work, slots: int) -> Runner:
            return Runner(Tickets(store, settings, kind, name), work, replies, settings, slots, metrics)

        self._turns = runner("turn", Turns(services, replies, metrics), settings.concurrency)
        self._runners = [
            self._turns,
            runner("call", Calls(services, inboxes, replies), settings.call_concurrency),
        ]
        self._ready = False
        self._draining = asyncio.Event()
        self._hurry = asyncio.Event()

    async def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, self._on_signal)
        log.info("starting", worker=self._id)
        async with self._watched(), asyncio.TaskGroup() as tasks:
            senders = [tasks.create_task(self._outbox.run()), tasks.create_task(self._streams.run())]
            work: list[asyncio.Task[None]] = []
            serving = tasks.create_task(self._serve(tasks, work))
            await self._draining.wait()
            serving.cancel()
            await self._drain(work)
            self._presence.show(None)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_GOODBYE_SECONDS):
                    await self._streams.flushed()
                    await self._outbox.flushed()
            for sender in senders:
                sender.cancel()
        log.info("stopped")

    def _watched(self) -> contextlib.AbstractAsyncContextManager[None]:
        if not (self._prometheus and (port := self._settings.metrics_port)):
            return contextlib.nullcontext()
        host = self._settings.metrics_host
        return self._prometheus.serving(
            host, port, self._store, lambda: self._ready, lambda: self._turns.running
        )

    def _on_signal(self) -> None:
        (self._hurry if self._draining.is_set() else self._draining).set()

    async def _serve(self, tasks: asyncio.TaskGroup, work: list[asyncio.Task[None]]) -> None:
        await persist(self._store.check_format)
        # Requests are stored from now on, though MCP servers may take a while yet.
        work.append(tasks.create_task(self._leader.run()))
        await self._services.planner.prepare()
        await self._services.toolbox.ready()
        work += [tasks.create_task(runner.run()) for runner in self._runners]
        # A first start downloads the embedding model. Until then, rules and words do its job.
        await self._embedder.load()
        await self._services.planner.prepare()
        gc.freeze()  # What is loaded by now stays, and need not be searched for garbage again and again.
        gc.set_threshold(_GC_OBJECTS)
        await asyncio.gather(self._announce(), self._follow_locales())

    async def _announce(self) -> None:
        """Ready takes a fresh pulse from the leader: a restarted broker may have lost its subscription."""
        if self._services.devices.has_topics:
            await self._services.devices.ready()
        connection, pulse = 0, None
        while True:
            if self._outbox.connection != connection or pulse is None:
                connection, pulse = self._outbox.connection, self._leader.pulse
            ready = bool(connection) and self._leader.reaches_redis and self._leader.pulse != pulse
            self._presence.show("ready" if ready else None, **self._facts())
            if ready and not self._ready:
                log.info("ready", worker=self._id)
            self._ready = ready
            await asyncio.sleep(_WATCH_SECONDS)

    def _facts(self) -> dict[str, object]:
        embeddings = self._embedder.name if self._embedder.ready else None
        return {"concurrency": self._settings.concurrency, "embeddings": embeddings}

    async def _follow_locales(self) -> None:
        while self._settings.locales_dir:
            await asyncio.sleep(_LOCALES_SECONDS)
            if self._services.locales.refresh():
                await self._services.planner.prepare()

    async def _drain(self, work: list[asyncio.Task[None]]) -> None:
        """Let running turns finish. After the drain time, or a second signal, they go back to the pool."""
        log.info("draining", running=sum(runner.running for runner in self._runners))
        self._ready = False
        self._presence.show("draining", **self._facts())
        self._leader.stop()
        for runner in self._runners:
            runner.stop()
        if not work:
            return
        _, *runners = work
        finished: asyncio.Future[Any] = asyncio.gather(*runners, return_exceptions=True)
        hurry: asyncio.Future[Any] = asyncio.ensure_future(self._hurry.wait())
        await asyncio.wait(
            [finished, hurry], timeout=self._settings.drain_seconds, return_when="FIRST_COMPLETED"
        )
        for task in (hurry, *runners):
            task.cancel()
        await asyncio.wait(work)
