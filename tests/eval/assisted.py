"""Flowhand as a user meets it: a message to a real worker, then approval of what it proposes."""

import uuid

from tests.eval.task import TAB


class Assisted:
    def __init__(self, user, bench, patience):
        self._user, self._bench, self._patience = user, bench, patience

    async def attempt(self, task, record):
        """Deploys its answer, or says why there is none to judge."""
        # A user for each task, so that none is helped by the memory of another.
        to = f"{task.name}/{uuid.uuid4().hex[:8]}"
        selection = {"selectedFlow": {"id": TAB}} if task.start else {}
        proposals = await self._say(self._bench.filled(task.message), to, record, **selection)
        if task.answer:
            if proposals:
                return "proposed a flow without asking for what was missing"
            proposals = await self._say(task.answer, to, record, **selection)
        if not proposals:
            return "nothing was proposed"
        proposal = proposals[-1]
        record["flow"] = proposal.get("flow")
        record["rehearsal"] = proposal.get("rehearsal")
        if not proposal.get("flow"):
            return "not deployed: the proposal shows no flow"
        if refused := self._bench.refusal(proposal["flow"]):
            return f"not deployed: {refused}"
        result = await self._user.call("approve", to, proposalId=proposal["proposalId"])
        return None if result.get("status") == "applied" else f"not applied: {result}"

    async def _say(self, message, to, record, **fields):
        user = self._user
        request_id = await user.send(message, to, **fields)
        (done, *_) = await user.until(lambda: user.on(f"chat/{to}/answer", request_id), self._patience)
        if (error := done.get("error")) and error["code"] in ("model_unavailable", "model_auth"):
            raise RuntimeError(error["message"])  # An outage is no result, and the next run resumes here.
        record["said"] = done["text"] or done.get("error")
        record["outputTokens"] = record.get("outputTokens", 0) + done["usage"]["outputTokens"]
        record["events"] = record.get("events", []) + [
            event for event in user.events(request_id, to) if event["type"] in ("start", "tool_call", "error")
        ]
        return user.events(request_id, to, "proposal")
