"""The tools that read proposals and what became of them. They show a user what the calls do, or less."""

from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from flowhand.errors import Failure
from flowhand.flows.key_settings import leading, size
from flowhand.tools.declaration import Declaration, NoParameters, Resources
from flowhand.tools.proposing import origin_of
from flowhand.tools.tool import Masked, ToolContext

# These serve a client for drawing the change.
_FOR_DRAWING = ("before", "masked")
# When a proposal does not fit, what is least needed to amend it goes first.
_DISPENSABLE = ("flow", "diff", "rehearsal", "restarts", "findings", "summary", "madeBy")
_DAYS_AGO = {"today": 0, "yesterday": 1}
_MOST_EVENTS = 1000


class ProposalChoice(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    proposal_id: str = Field(
        alias="proposalId", min_length=1, max_length=100, validation_alias=AliasChoices("proposalId", "id")
    )


def _milliseconds(given: object, *, days_on: int) -> int | None:
    """A day stands for its start, `days_on` later. With no offset, a time is local."""
    if not (text := str(given).strip()):
        return None
    try:
        if (ago := _DAYS_AGO.get(text.lower())) is not None:
            text = str(date.today() - timedelta(ago))
        if len(text) <= len("2000-01-01"):
            moment = datetime.combine(date.fromisoformat(text) + timedelta(days_on), time())
        else:
            moment = datetime.fromisoformat(text.upper())
        _local(milliseconds := round(moment.timestamp() * 1000))
    except (ValueError, OverflowError, OSError):
        raise ValueError('give "today", "yesterday", 2030-01-31 or 2030-01-31T18:00') from None
    return milliseconds


class Period(BaseModel):
    since: Annotated[
        int | None, BeforeValidator(partial(_milliseconds, days_on=0), json_schema_input_type=str)
    ] = Field(None, description='"today", "yesterday", or a local ISO date or time')
    until: Annotated[
        int | None, BeforeValidator(partial(_milliseconds, days_on=1), json_schema_input_type=str)
    ] = Field(None, description="Likewise. A day is included")


def _local(milliseconds: float) -> str:
    return datetime.fromtimestamp(milliseconds / 1000).astimezone().isoformat(timespec="seconds")


async def _get(worker: Resources, context: ToolContext, given: ProposalChoice) -> Masked:
    if not (found := await worker.proposals.listing(origin_of(context), 1, given.proposal_id)):
        raise Failure("not_found", "tools.no_proposal")
    shown = {name: value for name, value in found[0].items() if name not in _FOR_DRAWING}
    for name in _DISPENSABLE:
        if name in shown and size(shown) > context.room:
            del shown[name]
            shown["title"] = found[0]["summary"].partition("\n")[0]
            shown.setdefault("tooLargeToShow", []).append(name)
    return Masked(shown)


async def _waiting(worker: Resources, context: ToolContext, _: NoParameters) -> dict[str, Any]:
    origin, conversation = origin_of(context), context.conversation
    listed = [
        {
            "proposalId": each.id,
            "title": each.title,
            "proposedBy": each.user,
            "createdAt": _local(each.created_ms),
            "expiresAt": _local(each.expires_ms),
        }
        for each in await worker.proposals.waiting(origin)
        if not context.conversation_only
        or (each.user, each.session) == (conversation.user, conversation.session)
    ]
    facts = {"mayApprove": worker.proposals.approvers.include(origin)} | _whose(worker, context)
    return _fitted("waiting", listed, context) | facts


async def _changes(worker: Resources, context: ToolContext, period: Period) -> dict[str, Any]:
    events = await worker.proposals.audit(origin_of(context), _MOST_EVENTS, period.since, period.until)
    if context.conversation_only:
        own = await worker.proposals.showings.ids(context.conversation)
        events = [event for event in events if event["proposalId"] in own]
    listed = [
        {name: value for name, value in event.items() if value and name != "via"}
        | {"time": datetime.fromisoformat(event["time"]).astimezone().isoformat(timespec="seconds")}
        for event in events
    ]
    asked = {name: _local(moment) for name, moment in period if moment is not None}
    return asked | _fitted("events", listed, context) | _whose(worker, context)


def _whose(worker: Resources, context: ToolContext) -> dict[str, str]:
    """So that a model does not take an empty list for "nothing"."""
    if context.conversation_only:
        return {"covers": "this conversation only"}
    sees_all = worker.proposals.approvers.include(origin_of(context))
    return {"covers": "all users" if sees_all else "this user only"}


def _fitted(name: str, newest_first: list[dict[str, Any]], context: ToolContext) -> dict[str, Any]:
    shown = leading(newest_first, context.share(0.9))
    return {name: shown} | (
        {"olderNotShown": len(newest_first) - len(shown)} if shown != newest_first else {}
    )


_reader = partial(Declaration, offered="with_proposals", for_agents=True)

get_proposal = _reader(
    "get-proposal",
    "Read a proposal whole. It has its status, such as open, applied, rejected, superseded or undone, and in "
    "madeBy the call to repeat with changes if the user wants it amended.",
    ProposalChoice,
    _get,
)
list_proposals = _reader(
    "list-proposals",
    "List the proposals that are waiting for approval.",
    NoParameters,
    _waiting,
    intents=("query",),
    scenarios=("management",),
)
list_changes = _reader(
    "list-changes",
    "List what was changed, rejected or undone, when and by whom. Newest first. Deploys from Node-RED's own "
    "editor are not recorded.",
    Period,
    _changes,
    intents=("query",),
    scenarios=("management",),
)
