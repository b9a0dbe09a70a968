"""Flowhand as a user meets it: a message to a real worker, then approval of what it proposes."""

import time
import uuid

from tests.eval.task import TAB


class Assisted:
    def __init__(self, user, bench, patience, has_model):
        self._user, self._bench, self._patience = user, bench, patience
        self._has_model = has_model

    async def attempt(self, task, record):
        """Deploys its answer, or gives the outcome and why there is nothing to judge."""
        # A user for each task, so that none is helped by the memory of another.
        to = f"{task.name}/{uuid.uuid4().hex[:8]}"
        selection = {"selectedFlow": {"id": TAB}} if task.start else {}
        record["turns"] = []

        async def say(message):
            return await self._say(self._bench.filled(message), to, record, selection)

        proposal = await say(task.message)
        if proposal and not task.buildable:
            return "wrong", "proposed a flow for what cannot be built"
        if proposal and task.answer:
            return "wrong", "proposed a flow without asking for what was missing"
        if task.answer:
            proposal = await say(task.answer)
        for reply in task.case.replies if task.case else ():
            if not proposal and _asks(record):
                proposal = await say(reply)
        if task.place and not proposal and _asks(record):
            proposal = await say(task.place)
        if task.amendment and proposal:
            proposal = await say(task.amendment)
        if task.afterwards and proposal:
            if refused := await self._approve(proposal, to):
                return "wrong", refused
            proposal = await say(task.afterwards)
            self._bench.take_heard()
        if not proposal:
            return "asked" if _asks(record) else "declined", record["error"] or "nothing was proposed"
        refused = await self._approve(proposal, to)
        return ("wrong", refused) if refused else None

    async def _approve(self, proposal, to):
        """Why it was not deployed, or None."""
        if not proposal.get("flow"):
            return "not deployed: the proposal shows no flow"
        if refused := self._bench.refusal(proposal["flow"]):
            return f"not deployed: {refused}"
        result = await self._user.call("approve", to, proposalId=proposal["proposalId"])
        return None if result.get("status") == "applied" else f"not applied: {result}"

    async def _say(self, message, to, record, fields):
        """The turn's last proposal, or None."""
        user, started = self._user, time.monotonic()
        request_id = await user.send(message, to, **fields)

        def answers():
            return user.on(f"chat/{to}/answer", request_id)

        await user.until(lambda: user.events(request_id, to, "proposal") or answers(), self._patience)
        waited = sum(turn["seconds"] for turn in record["turns"]) + time.monotonic() - started
        (done, *_) = await user.until(answers, self._patience)
        error = done.get("error")
        if self._has_model and error and error["code"] in ("model_unavailable", "model_auth"):
            raise RuntimeError(error["message"])  # An outage is no result, and the next run resumes here.
        events = user.events(request_id, to)
        record["turns"].append(
            {
                "message": message,
                "reply": done["text"],
                "calls": [
                    {"name": event["tool"], "arguments": event["params"]}
                    for event in events
                    if event["type"] == "tool_call"
                ],
                "events": [event for event in events if event["type"] in ("start", "tool_result", "error")],
                "outputTokens": done["usage"]["outputTokens"],
                "seconds": round(time.monotonic() - started, 2),
            }
        )
        record["error"] = error and error["code"]
        proposals = [event for event in events if event["type"] == "proposal"]
        # Each wait looks through all that the user has seen, which would slow a long run.
        user.seen.clear()
        user.raw.clear()
        if not proposals:
            return None
        record.setdefault("secondsToProposal", round(waited, 2))
        record |= {key: proposals[-1].get(key) for key in ("summary", "flow", "rehearsal")}
        return proposals[-1]


def _asks(record):
    return any(mark in record["turns"][-1]["reply"] for mark in "?\N{FULLWIDTH QUESTION MARK}")
