"""Finds the open proposals that a new one supersedes."""

import asyncio
import contextlib

from flowhand.changes.amending import Amending, Subject, amended
from flowhand.changes.ledger import Ledger, Overtaken
from flowhand.changes.proposal import Draft, Entry
from flowhand.changes.showings import Showings
from flowhand.errors import Failure
from flowhand.flows.findings import quote
from flowhand.queue.jobs import Origin


class Replacing:
    def __init__(self, ledger: Ledger, showings: Showings) -> None:
        self._ledger, self._showings = ledger, showings

    async def find(self, origin: Origin, amending: Amending, draft: Draft) -> list[Entry]:
        if _named(amending) or not amending.guess:
            return await self.named(origin, amending)
        candidates, subjects = [], []
        shown = await self._showings.ids(origin.conversation)
        for entry in await self._ledger.these(origin.conversation, shown):
            heading = entry.heading
            # Proposals that are made together never replace each other unasked.
            if entry.progress.state == "open" and not heading.is_from(origin.request, origin.attempt):
                with contextlib.suppress(Overtaken):
                    subjects.append(
                        Subject(heading.kind, heading.flow_id, await self._ledger.action(heading.id))
                    )
                    candidates.append(entry)
        new = Subject(draft.kind, draft.fields.get("flowId"), draft.action)
        places = await asyncio.to_thread(amended, new, subjects, amending.guess == "follow_up")
        return [candidates[place] for place in places]

    async def named(self, origin: Origin, amending: Amending) -> list[Entry]:
        """Raises unless the proposal that the caller names is the user's own, and open."""
        if not (proposal_id := _named(amending)):
            return []
        entry = await self._ledger.get(proposal_id)
        # What this request's earlier attempts put in its place is replaced in turn.
        while entry and entry.progress.successor and entry.progress.request == origin.request:
            entry = await self._ledger.get(entry.progress.successor)
            if entry and entry.heading.is_from(origin.request, origin.attempt):
                return []  # The amendment comes as several proposals.
        if not entry or entry.heading.user != origin.conversation.user:
            raise Failure("not_found", "changes.replace.not_found", id=quote(proposal_id))
        if successor := entry.progress.successor:
            raise Failure("conflict", "changes.state.superseded", id=entry.heading.id, successor=successor)
        if (state := entry.progress.state) != "open":
            raise Failure("conflict", "changes.replace.not_open", id=entry.heading.id, state=state)
        return [entry]


def _named(amending: Amending) -> str:
    return (amending.replaces or "").strip().lower()
