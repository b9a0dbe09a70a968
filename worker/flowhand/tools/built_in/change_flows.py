"""The tools that change flows. They only propose."""

from contextlib import suppress
from functools import partial
from itertools import product
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)

from flowhand.changes.drafting import Hints
from flowhand.changes.proposal import Draft
from flowhand.flows.changes import Change
from flowhand.flows.graph import id_of
from flowhand.flows.key_settings import size
from flowhand.flows.short_ids import expand
from flowhand.flows.sketch.kinds import TOOL_DESCRIPTION
from flowhand.flows.sketch.steps import Sketch
from flowhand.modules import preload
from flowhand.protocol.events import Proposal
from flowhand.protocol.requests import FromJsonText
from flowhand.protocol.spelling import unknown_field
from flowhand.redaction import Redactor, has_placeholder
from flowhand.tools.declaration import Declaration, Resources
from flowhand.tools.proposing import propose
from flowhand.tools.tool import ToolContext, validated

_MOST_CHANGES = 500
_MOST_EXAMPLES = 8
_EXAMPLE_CHARS = 8000
_WAITS = "Nothing changes until the user approves."


def _tidied(changes: object) -> object:
    """Models also send one change outside a list, and `op` in capitals."""
    listed = [changes] if isinstance(changes, dict) else changes
    if not isinstance(listed, list):
        return changes
    return [
        each | {"op": str(each["op"]).strip().lower().replace("_", "-")}
        if isinstance(each, dict) and "op" in each
        else each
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

    @model_validator(mode="wrap")
    @classmethod
    def _needs_no_flow_to_rename(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """A topic is renamed in all flows, so its caller may have none to name."""
        if isinstance(given, dict) and not (given.get("id") or given.get("flowId")):
            with suppress(ValidationError):
                made = validate(given | {"id": "*"})
                if made.changes and all(change.op == "rename-topic" for change in made.changes):
                    return made.model_copy(update={"id": ""})
        return validate(given)


def _short(payload: object) -> object:
    if size(payload) > _EXAMPLE_CHARS:
        raise ValueError(f"it has more than {_EXAMPLE_CHARS} characters")
    return payload


class Example(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    topic: str = Field("", max_length=500, description="Or the path of an HTTP input. Default: every input")
    payload: Annotated[str | bool | int | float | dict[str, Any] | list[Any], AfterValidator(_short)]


class Examples(BaseModel, defer_build=True):
    examples: Annotated[list[Example], FromJsonText] = Field(
        [], max_length=_MOST_EXAMPLES, description="Messages like the real ones, to try the flow with"
    )


class CreateAndTry(Examples, CreateFlow):
    pass


class UpdateAndTry(Examples, UpdateFlow):
    pass


class BuildAndTry(Examples, Sketch):
    pass


def hints_of(context: ToolContext, given: BaseModel) -> Hints:
    examples = given.examples if isinstance(given, Examples) else []
    return Hints([(each.topic.strip(), each.payload) for each in examples], context.message)


async def _create(worker: Resources, context: ToolContext, given: CreateFlow) -> Proposal:
    draft = partial(
        worker.drafts.create, given.flow, given.label or "", context.locale, hints_of(context, given)
    )
    return await propose(worker.proposals, context, ["create", given.model_dump(exclude={"examples"})], draft)


async def _build(worker: Resources, context: ToolContext, sketch: Sketch) -> Proposal:
    validated("build-flow", CreateFlow, {"flow": [], "label": sketch.label})
    await preload("flowhand.tools.building")
    from flowhand.tools.building import propose_steps
    from flowhand.tools.usual_way import with_usual_way

    sketch = await with_usual_way(worker, context, sketch)
    return await propose_steps(worker, context, sketch, hints_of(context, sketch))


async def _update(worker: Resources, context: ToolContext, given: UpdateFlow) -> Proposal:
    async def draft() -> Draft:
        drafted = await worker.drafts.update(
            given.id, given.changes, context.locale, hints_of(context, given)
        )
        if context.made_by:
            context.made_by["arguments"]["changes"] = _masked(given.changes, drafted, worker.redactor)
        return drafted

    return await propose(worker.proposals, context, ["update", given.model_dump(exclude={"examples"})], draft)


def _masked(changes: list[Change], drafted: Draft, redactor: Redactor) -> list[dict[str, Any]]:
    """A node's other properties may be all that tells a secret, so what is set is masked as in the node."""
    nodes = {id_of(node): node for node in drafted.fields["flow"]}
    listed = [redactor.json(change.model_dump(by_alias=True, exclude_unset=True)) for change in changes]
    for change in (each for each in listed if each["op"] == "set"):
        for key, name in product(expand(change["nodeId"], nodes), change["properties"]):
            if has_placeholder(shown := nodes[key].get(name)):
                change["properties"][name] = shown
    return listed


async def _delete(worker: Resources, context: ToolContext, given: DeleteFlow) -> Proposal:
    draft = partial(worker.drafts.delete, given.id, context.locale)
    return await propose(worker.proposals, context, ["delete", given.id], draft)


proposer = partial(
    Declaration,
    effect="proposes",
    intents=("create_flow", "modify_flow"),
    scenarios=("development",),
    offered="with_flows",
    for_agents=True,
)

create_flow = proposer(
    "create-flow",
    f"Propose a new Node-RED flow (tab). {_WAITS}",
    CreateFlow,
    _create,
    rehearsed_with=CreateAndTry,
)
update_flow = proposer(
    "update-flow",
    f"Propose edits to deployed flows. Put all in one call. {_WAITS}",
    UpdateFlow,
    _update,
    rehearsed_with=UpdateAndTry,
)
delete_flow = proposer("delete-flow", f"Propose to delete a flow (tab). {_WAITS}", DeleteFlow, _delete)
build_flow = proposer("build-flow", TOOL_DESCRIPTION, Sketch, _build, rehearsed_with=BuildAndTry)
