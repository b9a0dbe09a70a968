"""Every tool that a worker has, and the one way to run them."""

import asyncio
import time
import traceback
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import structlog
from pydantic_core import to_jsonable_python

from flowhand.changes.proposal import brief
from flowhand.errors import Failure
from flowhand.flows.key_settings import compact_json
from flowhand.locales.locale import Locale
from flowhand.protocol.events import DecisionStatus, Problem, Proposal
from flowhand.queue.jobs import Origin
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.tools import mcp_config, mcp_policy, plugin_tools
from flowhand.tools.portable_schema import Definition
from flowhand.tools.tool import Masked, Tool, ToolContext, ToolOutcome
from flowhand.tools.tool_arguments import by_name
from flowhand.tools.tool_cache import ToolCache, cache_key
from flowhand.tools.tool_names import ToolNames

if TYPE_CHECKING:
    from flowhand.tools.mcp_server import McpServer

log = structlog.get_logger()

READY_SECONDS = 15

Given = list[Any] | Mapping[str, Any]


class Toolbox:
    """Built-in tools, then plugins', then MCP servers'. A broken MCP file is a `SetupError` on entry."""

    def __init__(
        self,
        settings: Settings,
        redactor: Redactor,
        tools: Iterable[Tool],
        policy: mcp_policy.McpPolicy | None = None,
        last_change: Callable[[], Awaitable[object]] | None = None,
    ) -> None:
        """With no `policy` there are no unlisted MCP tools. `last_change` differs after each deploy."""
        self._policy = policy
        self._last_change = last_change
        self._change_seen: object = None
        self._settings = settings
        self._redactor = redactor
        self._built_in = tuple(tools)
        self._plugins: list[tuple[str, Tool]] = []
        self._servers: list[McpServer] = []
        self._cache = ToolCache(settings.tool_cache_seconds)
        # The names of the plugins' and the MCP servers' tools.
        self.outside: tuple[str, ...] = ()
        # Differs whenever the tools do.
        self.revision = 0
        self._name_tools()

    async def __aenter__(self) -> Self:
        self._plugins = plugin_tools.load()
        self._name_tools()
        if configured := mcp_config.load(self._settings, self._redactor):
            from flowhand.tools.mcp_server import McpServer  # `mcp` costs 34 MB.

            self._servers = [
                McpServer(name, config, self._settings, self._redactor, self._name_tools)
                for name, config in configured.items()
            ]
        for server in self._servers:
            server.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(server.stop() for server in self._servers))

    async def ready(self) -> None:
        """Wait until each MCP server has connected or failed once. One that takes longer joins later."""
        try:
            async with asyncio.timeout(READY_SECONDS):
                for server in self._servers:
                    await server.tried.wait()
        except TimeoutError:
            late = [server.name for server in self._servers if not server.tried.is_set()]
            log.warning("going on without MCP servers that are still starting", servers=late)

    def __contains__(self, name: str) -> bool:
        return self.tool(name) is not None

    @property
    def names(self) -> list[str]:
        return list(self._definitions)

    def tool(self, name: str) -> Tool | None:
        return self._names.find(name)

    def schemas(self, names: Iterable[str]) -> list[dict[str, Any]]:
        """In OpenAI's function format, always in the same order, so that a provider can cache the prompt."""
        listed = (self._names.tools[each.name].definition for each in self.definitions(names))
        return [{"type": "function", "function": each} for each in listed]

    def definitions(self, names: Iterable[str]) -> list[Definition]:
        """The same as a model's server takes them."""
        wanted = {tool.name for tool in map(self._names.find, names) if tool}
        return [each for name, each in self._definitions.items() if name in wanted]

    def arguments(self, name: str, given: Given) -> dict[str, Any]:
        return by_name(self._known(name), given)

    def invalidate(self) -> None:
        # A new cache, since a read that is under way would put its old result into an emptied one.
        self._cache = ToolCache(self._settings.tool_cache_seconds)

    async def run(self, name: str, given: Given, context: ToolContext) -> ToolOutcome:
        """Raises nothing but the caller's cancellation."""
        started = time.monotonic()
        try:
            outcome = await self._outcome(name, given, context)
        except (Exception, asyncio.CancelledError) as error:
            # A tool that awaits something cancelled raises this too, though nobody cancelled its caller.
            if (
                isinstance(error, asyncio.CancelledError)
                and (task := asyncio.current_task())
                and task.cancelling()
            ):
                raise
            self._log_crash(name, error)
            outcome = self.refusal(Failure("tool_failed", "tools.crashed", tool=name), context)
        if self._settings.tool_debug:
            log.info(
                "tool ran",
                tool=self._redactor.text(name),
                arguments=self._redactor.json(given),
                result=outcome.text,
                ok=outcome.problem is None,
                ms=round((time.monotonic() - started) * 1000, 1),
            )
        return outcome

    async def run_approved(
        self, action: dict[str, Any], origin: Origin, locale: Locale
    ) -> tuple[DecisionStatus, str]:
        """Make the call of an unlisted MCP tool that an approver has agreed to."""
        context, server, name = ToolContext(origin.conversation, locale), action["server"], action["tool"]
        offered = (tool for each in self._servers if each.name == server for tool in each.tools)
        seconds = self._settings.tool_timeout_seconds
        try:
            if not (tool := next((tool for tool in offered if tool.name == name), None)):
                raise Failure("tool_failed", "tools.mcp_away", server=server, tool=name)
            async with asyncio.timeout(seconds):
                return "applied", (await self._result(tool, action["arguments"], context)).text
        except TimeoutError:
            return "unknown", locale.text("tools.timeout", tool=name, seconds=f"{seconds:g}")
        except Failure as failure:
            may_have_run = failure.key in ("tools.mcp_lost", "tools.too_large")
            return "unknown" if may_have_run else "failed", self.refusal(failure, context).text
        except Exception as error:
            self._log_crash(name, error)
            return "unknown", locale.text("tools.crashed", tool=name)

    async def _outcome(self, name: str, given: Given, context: ToolContext) -> ToolOutcome:
        seconds = self._settings.tool_timeout_seconds
        try:
            tool = self._known(name)
            if context.literal and tool.effect != "reads":
                raise Failure("forbidden", "turn.tool_not_allowed", tool=tool.name)
            if context.room > self._settings.tool_result_chars:
                context = replace(context, room=self._settings.tool_result_chars)
            seconds += tool.more_seconds
            async with asyncio.timeout(seconds):
                return await self._result(tool, by_name(tool, given), context)
        except TimeoutError:
            return self.refusal(
                Failure("timeout", "tools.timeout", tool=name, seconds=f"{seconds:g}"), context
            )
        except Failure as failure:
            return self.refusal(failure, context)

    async def _result(self, tool: Tool, arguments: dict[str, Any], context: ToolContext) -> ToolOutcome:
        if not tool.cacheable:
            try:
                result = await tool.run(context, arguments)
            finally:
                self.invalidate()  # It may have changed what the others read.
            if isinstance(result, Proposal):
                return ToolOutcome(self._text(tool, brief(result), context), proposal=result)
            return ToolOutcome(self._text(tool, result, context))
        if context.flow_data is not None:
            return ToolOutcome(self._text(tool, await tool.run(context, arguments), context))
        if self._last_change and (change := await self._last_change()) != self._change_seen:
            self._change_seen = change
            self.invalidate()
        cache, key = self._cache, cache_key(tool.name, arguments, context)
        if (text := cache.get(key)) is None:
            text = self._text(tool, await tool.run(context, arguments), context)
            cache.put(key, text)
        return ToolOutcome(text)

    def _text(self, tool: Tool, result: Any, context: ToolContext) -> str:
        if not isinstance(result, str):
            if isinstance(result, Masked):
                masked = result.value
            else:
                masked = self._redactor.json(to_jsonable_python(result, inf_nan_mode="null"))
            return self._cut(compact_json(masked), context)
        # Masking has to read all of it, and holds up every other turn while it does.
        if len(result) > self._settings.max_payload_bytes:
            raise Failure("too_large", "tools.too_large", tool=tool.name)
        return self._cut(self._redactor.text(result), context)

    def _cut(self, masked: str, context: ToolContext) -> str:
        """Only after masking, which would not know half a secret. A lone surrogate could not be published."""
        limit = self._settings.tool_result_chars
        kept = masked[:limit].encode(errors="replace").decode()
        if len(masked) <= limit:
            return kept
        return f"{kept}\n{context.locale.text('tools.cut', count=len(masked) - limit)}"

    def refusal(self, failure: Failure, context: ToolContext) -> ToolOutcome:
        message = self._cut(self._redactor.text(context.locale.problem(failure).message), context)
        return ToolOutcome(message, Problem(code=failure.code, message=message))

    def _log_crash(self, name: str, error: BaseException) -> None:
        # An exception's text may quote the arguments, which come from a user's message.
        cause = repr(error) if self._settings.tool_debug else type(error).__name__
        trace = "".join(traceback.format_tb(error.__traceback__, limit=-3))
        log.error(
            "a tool crashed", tool=name, cause=self._redactor.text(cause), trace=self._redactor.text(trace)
        )

    def _known(self, name: str) -> Tool:
        if (tool := self.tool(name)) is None:
            raise Failure("not_found", "tools.unknown", tool=name)
        return tool

    def _name_tools(self) -> None:
        names = ToolNames()
        for tool in self._built_in:
            names.add(tool)
        outside = [names.add(tool, _qualified(plugin, tool)) for plugin, tool in self._plugins]
        offered = [(server.name, tool) for server in self._servers for tool in server.tools]
        # The listed ones go first, so that a name that two servers share leads to the one that may run.
        unlisted, policy = [], self._policy
        for server, tool in offered:
            if mcp_policy.is_listed(server, tool, self._settings.mcp_allow):
                listed = policy.journalled(server, tool) if policy else tool
                outside.append(names.add(listed, _qualified(server, tool)))
            elif policy:
                unlisted.append((policy.held_back(server, tool), _qualified(server, tool)))
        held = [names.add(*each) for each in unlisted]
        # The MCP tools that the operator has not listed.
        self.unlisted = tuple(tool.name for tool in held if tool)
        self._names, self.revision = names, self.revision + 1
        self._definitions = {name: Definition.of(tool.definition) for name, tool in names.tools.items()}
        self.outside = tuple(tool.name for tool in (*outside, *held) if tool)


def _qualified(source: str, tool: Tool) -> tuple[str, str]:
    return f"{source}__{tool.name}", f"{source}.{tool.name}"
