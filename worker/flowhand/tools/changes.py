"""The tools that change flows. They only propose."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from flowhand.changes.drafting import FlowDrafts, Hints
from flowhand.changes.proposal import Draft
from flowhand.changes.proposals import Proposals
from flowhand.errors import Failure
from flowhand.flows.edits import Change
from flowhand.protocol.events import Proposal
from flowhand.protocol.requests import FromJsonText
from flowhand.protocol.spelling import unknown_field
from flowhand.tools.tool import Tool, ToolContext

_MOST_CHANGES = 500


def _tidied(changes: object) -> object:
    """Models also send one change outside a list, and `op` in capitals."""
    listed = [changes] if isinstance(changes, dict) else changes
    if not isinstance(listed, list):
        return changes
    return [
        each | {"op": str(each["op"]).strip().lower()} if isinstance(each, dict) and "op" in each else each
        for each in listed
    ]


class CreateFlow(BaseModel):
    flow: list[Any] | dict[str, Any] | str = Field(description="An editor export, or its JSON text.")
    label: str | None = Field(None, max_length=200, description="The new tab's name")


class OneFlow(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Annotated[str, BeforeValidator(lambda name: name.strip() if isinstance(name, str) else name)] = Field(
        min_length=1,
        max_length=500,
        description="A tab's id or label",
        validation_alias=AliasChoices("id", "flowId"),
    )


class DeleteFlow(OneFlow):
    @model_validator(mode="before")
    @classmethod
    def _takes_nothing_else(cls, given: dict[str, Any]) -> dict[str, Any]:
        """With `nodeId` ignored, a wish to delete one node would propose to delete its whole tab."""
        if unknown := sorted(given.keys() - {"id", "flowId"}):
            raise unknown_field(unknown[0], ["id"])
        return given


class UpdateFlow(OneFlow):
    changes: Annotated[list[Change], BeforeValidator(_tidied), FromJsonText] = Field(max_length=_MOST_CHANGES)


async def propose(
    proposals: Proposals, context: ToolContext, wish: object, draft: Callable[[], Awaitable[Draft]]
) -> Proposal:
    """`wish` is the tool's name and arguments, as JSON can hold them."""
    if not context.origin:
        raise Failure("forbidden", "changes.no_request")
    return await proposals.propose(context.origin, context.locale, wish, draft)


def _hints(context: ToolContext) -> Hints:
    return Hints(context.examples, context.message)


def change_tools(proposals: Proposals, drafts: FlowDrafts) -> list[Tool]:
    async def create(context: ToolContext, given: CreateFlow) -> Proposal:
        draft = partial(drafts.create, given.flow, given.label or "", context.locale, _hints(context))
        return await propose(proposals, context, ["create", given.model_dump()], draft)

    async def update(context: ToolContext, given: UpdateFlow) -> Proposal:
        draft = partial(drafts.update, given.id, given.changes, context.locale, _hints(context))
        return await propose(proposals, context, ["update", given.model_dump()], draft)

    async def delete(context: ToolContext, given: DeleteFlow) -> Proposal:
        draft = partial(drafts.delete, given.id, context.locale)
        return await propose(proposals, context, ["delete", given.id], draft)

    waits = "Nothing changes until the user approves."
    return [
        Tool.typed("create-flow", f"Propose a new Node-RED flow (tab). {waits}", CreateFlow, create),
        Tool.typed("update-flow", f"Propose small edits to a deployed flow. {waits}", UpdateFlow, update),
        Tool.typed("delete-flow", f"Propose to delete a flow (tab). {waits}", DeleteFlow, delete),
    ]
