"""Makes proposals, lists them and passes on the decisions about them."""

import asyncio
import hashlib
import json
from collections.abc import Awaitable, Callable
from typing import Any

from flowhand.changes.approvers import Approvers
from flowhand.changes.decisions import Decisions
from flowhand.changes.ledger import Ledger
from flowhand.changes.proposal import Draft, Heading, Verb, moment
from flowhand.changes.showings import Showings
from flowhand.errors import Failure
from flowhand.locales.locale import Locale
from flowhand.protocol.events import Decision, Proposal
from flowhand.queue.jobs import Origin
from flowhand.settings import Settings
from flowhand.store.client import Store

_LARGE = ("flow", "before", "masked")


class Proposals:
    def __init__(self, store: Store, settings: Settings, decisions: Decisions) -> None:
        self.showings = Showings(store)
        self._ledger, self._approvers = Ledger(store), Approvers(settings)
        self._settings, self._decisions = settings, decisions

    async def propose(
        self, origin: Origin, locale: Locale, wish: object, draft: Callable[[], Awaitable[Draft]]
    ) -> Proposal:
        """One request gets one proposal for one `wish`, however often it is tried or a model asks."""
        digest = hashlib.sha256(json.dumps([origin.request, wish], sort_keys=True).encode())
        proposal_id = f"p{digest.hexdigest()[:15]}"
        while not (shown := await self._ledger.shown(proposal_id)):
            await self._add(proposal_id, origin, locale, await draft())
        return shown

    async def decide(
        self,
        verb: Verb,
        proposal_id: str | None,
        origin: Origin,
        locale: Locale,
        begun: asyncio.Event | None = None,
    ) -> Decision:
        """With no id: the newest proposal that had been shown when the request arrived."""
        if origin.read_only:
            raise Failure("forbidden", "http.read_only")
        if verb != "reject":
            self._approvers.require(origin)
        proposal_id = (
            proposal_id.lower()
            if proposal_id
            else await self.showings.newest(origin.conversation, origin.arrived_ms)
        )
        report = await self._decisions.decide(verb, proposal_id, origin, locale, begun or asyncio.Event())
        entry = await self._ledger.get(proposal_id)
        return Decision(
            proposal_id=proposal_id,
            status=report.status,
            message=report.text(locale),
            flow_id=entry.heading.flow_id if entry else None,
        )

    async def listing(self, origin: Origin, limit: int, proposal_id: str | None) -> list[dict[str, Any]]:
        """Newest first. Only one that is asked for by its id comes with its `flow`."""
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
            decided = {"decidedBy": entry.progress.user} if entry.progress.state != "open" else {}
            listed.append(shown.model_dump(exclude=left_out, exclude_none=True) | facts | decided)
        return listed

    async def audit(self, origin: Origin, limit: int) -> list[dict[str, Any]]:
        return await self._ledger.audit(self._sees(origin), limit)

    async def forget(self, user: str, session: str | None) -> None:
        """Delete a user's proposals, but for those that are being carried out or can be undone."""
        for entry in await self._ledger.every(user):
            heading, state = entry.heading, await self._decisions.state_of(entry)
            needed = state in ("applying", "undoing", "rolling_back") or (
                heading.reversible and state in ("applied", "unknown")
            )
            if session in (None, heading.session) and not needed:
                await self._ledger.erase(entry)

    def may_approve(self, origin: Origin) -> bool:
        return self._approvers.include(origin)

    def _sees(self, origin: Origin) -> str | None:
        return None if self._approvers.include(origin) else origin.conversation.user

    async def _add(self, proposal_id: str, origin: Origin, locale: Locale, draft: Draft) -> None:
        now = await self._ledger.now_ms()
        expires = now + int((draft.seconds or self._settings.proposal_seconds) * 1000)
        summary = "\n".join([*draft.lines, self._approvers.advice(origin, proposal_id, locale)])
        fields = {"proposalId": proposal_id, "summary": summary, "reversible": draft.reversible}
        # Half of a surrogate pair, which JavaScript allows in a flow, could not be published.
        whole = json.dumps(draft.fields | fields | {"expiresAt": moment(expires)}, ensure_ascii=False)
        shown = Proposal.model_validate_json(whole.encode(errors="replace"))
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
        )
        await self._ledger.add(heading, shown, draft.action)
        await self._ledger.drop_oldest(heading.user, self._settings.max_open_proposals)
