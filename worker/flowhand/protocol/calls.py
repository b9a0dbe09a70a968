"""Calls: operations that are no chat turn."""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field, StrictFloat, StrictInt

from flowhand.protocol.requests import FromJsonText, Name
from flowhand.protocol.wire import Incoming

Category = Literal["history", "preferences", "facts", "flow_templates"]
Limit = Annotated[int, Field(ge=0)]
Text = Annotated[str, Field(max_length=10_000)]


class Scenarios(Incoming):
    op: Literal["scenarios"]
    lang: Name | None = None


class ExecuteTool(Incoming):
    op: Literal["execute-tool"]
    tool_name: Name
    parameters: Annotated[dict[str, Any] | list[Any], FromJsonText] = {}
    node_id: Name | None = None


class ListTools(Incoming):
    op: Literal["tools"]
    node_id: Name | None = None


class MemoryStats(Incoming):
    op: Literal["memory-stats"]


class History(Incoming):
    op: Literal["history"]
    limit: Limit = 50


class Search(Incoming):
    op: Literal["search"]
    query: Text
    limit: Limit = 10
    category: Category | Literal["all", ""] = "all"


class Templates(Incoming):
    op: Literal["templates"]
    query: Text = ""
    limit: Limit = 50


class SaveTemplate(Incoming):
    op: Literal["save-template"]
    name: Annotated[Name, Field(min_length=1)]
    flow: Annotated[list[Any] | dict[str, Any], FromJsonText]
    description: Text = ""
    tags: Annotated[list[Name], FromJsonText] = []


class Sessions(Incoming):
    op: Literal["sessions"]
    limit: Limit = 50


class Forget(Incoming):
    op: Literal["forget"]
    scope: Literal["conversation", "all"] | Category = "conversation"
    key: Text | None = None


class Cancel(Incoming):
    op: Literal["cancel"]
    target: str | StrictInt | StrictFloat | None = None


class Decide(Incoming):
    op: Literal["approve", "reject", "undo"]
    proposal_id: Annotated[Name, Field(min_length=1)]


class ListProposals(Incoming):
    """Gives proposals, each with its `status`. An amended one is `superseded`, and names `supersededBy`."""

    op: Literal["proposals"]
    proposal_id: Name | None = None
    limit: Limit = 50


class Audit(Incoming):
    op: Literal["audit"]
    limit: Limit = 50


Call = (
    Scenarios
    | ExecuteTool
    | ListTools
    | MemoryStats
    | History
    | Search
    | Templates
    | SaveTemplate
    | Sessions
    | Forget
    | Cancel
    | Decide
    | ListProposals
    | Audit
)

# A misspelt field would widen what these erase, stop or decide, so they take no field that they do not know.
DRASTIC = (Forget, Cancel, Decide)

CALLS: dict[str, type[Call]] = {
    op: call for call in get_args(Call) for op in get_args(call.model_fields["op"].annotation)
}
