"""Makes proposals, lists them and passes on the decisions about them."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from flowhand.changes.amending import Amending
from flowhand.changes.decisions import Decisions
from flowhand.changes.ledger import MOST_LISTED, MOST_RECALLED, Ledger
from flowhand.changes.proposal import Draft, Entry, Heading, Progress, Standing, Verb, moment, publishable
from flowhand.changes.replacing import Replacing
from flowhand.changes.showings import Showings
from flowhand.changes.unnamed import meant, what_waits
from flowhand.errors import Failure
from flowhand.flows.words.words import Words
from flowhand.locales.locale import Locale
from flowhand.protocol.events import Decision, Proposal
from flowhand.queue.jobs import Origin
from flowhand.settings import Settings
from flowhand.store.client import Store

_LARGE = ("flow", "before", "masked")


class Proposals:
    def __init__(self, store: Store, settings: Settings, decisions: Decisions) -> None:
        self.showings = Showings(store)
        self._ledger, self.approvers = Ledger(store), decisions.approvers
        self._replacing = Replacing(self._ledger, self.showings)
        self._settings, self._decisions = settings, decisions

    async def propose(
        self,
        origin: Origin,
        locale: Locale,
        wish: object,
        draft: Callable[[], Awaitable[Draft]],
        *,
        made_by: dict[str, Any] | None = None,
        amending: Amending | None = None,
    ) -> Proposal:
        """One request gets one proposal for one `wish`, however often it is tried or a model asks.

        `made_by` is the tool and its masked arguments, from which a model can amend the proposal.
        """
        digest = hashlib.sha256(json.dumps([origin.request, wish], sort_keys=True).encode())
        proposal_id, amending = f"p{digest.hexdigest()[:15]}", amending or Amending()
        while not (shown := await self._ledger.shown(proposal_id)):
            await self._replacing.named(origin, amending)  # A refusal should not wait for a rehearsal.
            drafted = await draft()
            while not await self._ledger.get(proposal_id):
                replaced = await self._replacing.find(origin, amending, drafted)
                if await self._add(proposal_id, origin, locale, drafted, made_by, replaced):
                    break
        entry = await self._ledger.get(proposal_id)
        if entry and entry.progress.state == "open" and entry.heading.attempt < origin.attempt:
            await self._ledger.asked_again(entry, origin.attempt)
        return shown

    async def of_conversation(self, origin: Origin) -> list[Standing]:
        """The last proposals that this conversation was shown, oldest first."""
        shown = await self.showings.ids(origin.conversation)
        return await self._standings((await self._ledger.these(origin.conversation, shown))[-MOST_RECALLED:])

    async def decide(
        self,
        verb: Verb,
        proposal_id: str | None,
        origin: Origin,
        locale: Locale,
        begun: asyncio.Event | None = None,
    ) -> Decision:
        """With no id: one of the last answer that had shown a proposal when the request arrived."""
        if origin.read_only:
            raise Failure("forbidden", "http.read_only")
        if verb != "reject":
            self.approvers.require(origin)
        proposal_id, siblings = (proposal_id.lower(), []) if proposal_id else await self._meant(verb, origin)
        report = await self._decisions.decide(verb, proposal_id, origin, locale, begun or asyncio.Event())
        entry = await self._ledger.get(proposal_id)
        left = await self._standings(await self._ledger.these(origin.conversation, siblings))
        return Decision(
            proposal_id=proposal_id,
            status=report.status,
            message="\n".join([report.text(locale), *what_waits(verb, proposal_id, left, locale)]),
            flow_id=entry.heading.flow_id if entry else None,
        )

    async def listing(self, origin: Origin, limit: int, proposal_id: str | None) -> list[dict[str, Any]]:
        """Newest first. Only one that is asked for by its id comes with its `flow` and `madeBy`."""
        user = self._sees(origin)
        if proposal_id:
            entry = await self._ledger.get(proposal_id.lower())
            entries = [entry] if entry and user in (None, entry.heading.user) else []
        else:
            entries = await self._ledger.newest(user, limit)
        listed = []
        for entry in entries:
            if not (shown := await self._ledger.shown(entry.heading.id)):
                continue
            heading, left_out = entry.heading, {"type"} if proposal_id else {"type", *_LARGE}
            facts = {
                "status": await self._decisions.state_of(entry),
                "userId": heading.user,
                "sessionId": heading.session,
                "createdAt": moment(heading.created_ms),
            }
            maybe = {
                "decidedBy": None if entry.progress.state in ("open", "superseded") else entry.progress.user,
                "decidedAt": None if entry.progress.state == "open" else moment(entry.progress.since_ms),
                "supersededBy": entry.progress.successor,
                "madeBy": await self._ledger.made_by(heading.id) if proposal_id else None,
            }
            known = {name: value for name, value in maybe.items() if value}
            listed.append(shown.model_dump(exclude=left_out, exclude_none=True) | facts | known)
        return listed

    async def waiting(self, origin: Origin) -> list[Heading]:
        """The open proposals that this user may see, newest first."""
        entries = await self._ledger.newest(self._sees(origin), MOST_LISTED)
        return [entry.heading for entry in entries if entry.progress.state == "open"]

    async def audit(
        self, origin: Origin, limit: int, since_ms: int | None = None, until_ms: int | None = None
    ) -> list[dict[str, Any]]:
        return await self._ledger.audit(self._sees(origin), limit, since_ms, until_ms)

    async def forget(self, user: str, session: str | None) -> None:
        """Delete a user's proposals, but for those that are being carried out or can be undone."""
        await self.showings.forget(user, session)
        for entry in await self._ledger.every(user):
            heading, state = entry.heading, await self._decisions.state_of(entry)
            needed = state in ("applying", "undoing", "rolling_back") or (
                heading.reversible and state in ("applied", "unknown")
            )
            if session in (None, heading.session) and not needed:
                await self._ledger.erase(entry)

    def _sees(self, origin: Origin) -> str | None:
        return None if self.approvers.include(origin) else origin.conversation.user

    async def _meant(self, verb: Verb, origin: Origin) -> tuple[str, list[str]]:
        """The id that a command without one means, and those of its answer if that made several."""
        shown = await self.showings.seen_by(origin)
        entries = await self._ledger.these(origin.conversation, shown)
        newest = next((entry.heading for entry in entries if entry.heading.id == shown[-1]), None)
        if not newest or not newest.request:
            return shown[-1], []
        together = [entry for entry in entries if entry.heading.is_from(newest.request, newest.attempt)]
        if len(together) == 1:
            return newest.id, []
        chosen = meant(verb, await self._standings(together))
        siblings = [entry.heading.id for entry in together]
        return await self.showings.first_meant(origin.request, chosen.id), siblings

    async def _standings(self, entries: Sequence[Entry]) -> list[Standing]:
        return [
            Standing(
                id=entry.heading.id,
                title=entry.heading.title,
                state=await self._decisions.state_of(entry),
                decided_ms=None if entry.progress.state == "open" else entry.progress.since_ms,
                reversible=entry.heading.reversible,
                successor=entry.progress.successor,
            )
            for entry in entries
        ]

    async def _words(self, draft: Draft, replaced: Sequence[Entry], locale: Locale) -> Words:
        """A change to a deployed flow is compared with that flow, and a new flow with what it amends."""
        if not draft.words.does or draft.words.changes or not replaced:
            return draft.words
        shown = await self._ledger.shown(replaced[-1].heading.id)
        earlier = shown.words["does"] if shown and shown.words else ()
        return draft.words.after(earlier, locale) if earlier else draft.words

    async def _add(
        self,
        proposal_id: str,
        origin: Origin,
        locale: Locale,
        draft: Draft,
        made_by: dict[str, Any] | None,
        replaced: Sequence[Entry],
    ) -> bool:
        now = await self._ledger.now_ms()
        expires = now + int((draft.seconds or self._settings.proposal_seconds) * 1000)
        notes = [
            locale.text("changes.replaces", id=old.heading.id, title=old.heading.title) for old in replaced
        ]
        words, advice = (
            await self._words(draft, replaced, locale),
            self.approvers.advice(origin, proposal_id, locale),
        )
        summary = "\n".join([*draft.lines[:1], *words.lines, *draft.lines[1:], *notes, advice])
        fields = {
            "proposalId": proposal_id,
            "summary": summary,
            "words": words.to_json() if words.lines else None,
            "reversible": draft.reversible,
            "expiresAt": moment(expires),
            "replaces": [old.heading.id for old in replaced] or None,
        }
        shown = Proposal.model_validate_json(publishable(draft.fields | fields))
        heading = Heading(
            id=proposal_id,
            user=origin.conversation.user,
            session=origin.conversation.session,
            kind=draft.kind,
            title=shown.summary.partition("\n")[0],
            reversible=draft.reversible,
            flow_id=shown.flow_id,
            created_ms=now,
            expires_ms=expires,
            request=origin.request,
            attempt=origin.attempt,
        )
        closing = Progress(
            state="superseded",
            user=heading.user,
            via=origin.via,
            request=origin.request,
            since_ms=now,
            successor=proposal_id,
        )
        superseded = [Entry(old.heading, closing, old.move) for old in replaced]
        added = await self._ledger.add(heading, shown, draft.action, made_by, superseded)
        await self._ledger.drop_oldest(heading.user, self._settings.max_open_proposals)
        return added
