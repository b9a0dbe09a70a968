"""LangChain tools from installed packages, found through the entry point group `flowhand.tools`."""

import uuid
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

import structlog
from pydantic import ValidationError

from flowhand.errors import Failure
from flowhand.tools.tool import Tool, ToolContext, bad_argument
from flowhand.tools.tool_schema import compact

if TYPE_CHECKING:
    from langchain_core.runnables import RunnableConfig

log = structlog.get_logger()

GROUP = "flowhand.tools"
_CALLER = "flowhand_caller"


class ToolError(Exception):
    """Raise it in a tool to fail with a message that the user and the model may read."""


@dataclass(frozen=True, kw_only=True)
class Caller:
    """Who runs a tool. It comes from the request, so a model cannot choose it."""

    user: str
    session: str
    # The tag of the request's locale, such as `de` or `en-US`.
    language: str


def caller(config: "RunnableConfig") -> Caller:
    """The caller of a tool, from the `RunnableConfig` that LangChain hands it."""
    found = config.get("configurable", {}).get(_CALLER)
    if not isinstance(found, Caller):
        raise LookupError(f"No caller. Outside Flowhand, pass a Caller as configurable[{_CALLER!r}].")
    return found


def load() -> list[tuple[str, Tool]]:
    """Each tool with the name of its entry point. A broken plugin is logged and skipped."""
    tools: list[tuple[str, Tool]] = []
    for entry in sorted(entry_points(group=GROUP), key=lambda entry: entry.name):
        try:
            offered = entry.load()
            members = offered if isinstance(offered, list | tuple) else [offered]
            tools += [(entry.name, _adapt(member)) for member in members]
        except (Exception, SystemExit) as error:
            log.error("a plugin is broken, and is skipped", plugin=entry.name, cause=repr(error))
    return tools


def _adapt(tool: object) -> Tool:
    # Importing these takes long, and most workers have no plugin.
    from langchain_core.tools import BaseTool, ToolException
    from langchain_core.utils.function_calling import convert_to_openai_function

    if not isinstance(tool, BaseTool):
        raise TypeError(f"expected a LangChain tool or a list of them, not {type(tool).__name__}")

    async def run(context: ToolContext, arguments: dict[str, Any]) -> Any:
        conversation = context.conversation
        who = Caller(user=conversation.user, session=conversation.session, language=context.locale.tag)
        # Wrapped as a call, or arguments that happen to look like one would be taken for it.
        call = {"type": "tool_call", "id": uuid.uuid4().hex, "name": tool.name, "args": arguments}
        try:
            answer = await tool.ainvoke(call, {"configurable": {_CALLER: who}})
        except (ToolError, ToolException) as error:
            raise Failure("tool_failed", "tools.failed", tool=tool.name, reason=str(error)) from None
        except ValidationError as error:
            if error.title != getattr(tool.args_schema, "__name__", None):
                raise  # From a model inside the tool, and no fault of the arguments.
            raise bad_argument(tool.name, error) from None
        if answer.status == "error":
            raise Failure("tool_failed", "tools.failed", tool=tool.name, reason=answer.content)
        return answer.content

    return Tool(tool.name, tool.description, compact(convert_to_openai_function(tool)["parameters"]), run)
