"""How one OpenAI-compatible server wants to be asked, learnt from what it refuses.

A model's name says little: gateways rename models, and each year's models refuse something new.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from flowhand.llm.faults import ModelFault


@dataclass(frozen=True)
class Dialect:
    # Only OpenAI's own models insist on the newer name. Ollama ignores it.
    token_limit: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    # On Chat Completions, OpenAI's newer models take tools and a temperature only with reasoning off.
    reasoning: Literal["default", "off", "always"] = "default"
    responses_api: bool = False
    # Fields that a request can do without.
    left_out: frozenset[str] = frozenset()

    def spoken(self, payload: Mapping[str, Any]) -> dict[str, Any]:
        """A request for Chat Completions in this dialect."""
        names = {"max_completion_tokens": self.token_limit}
        kept = {names.get(name, name): value for name, value in payload.items() if name not in self.left_out}
        return kept | ({"reasoning_effort": "none"} if self.reasoning == "off" else {})

    def after(self, fault: ModelFault, sent: Mapping[str, Any]) -> Self | None:
        """The dialect to try after this refusal of `sent`. No step is ever taken back, so the tries end."""
        if fault.status not in (400, 404, 422):
            return None
        said = fault.detail.lower()
        for name in ("stream_options", "thinking"):
            if name in sent and name in said:
                return self._without(name)
        if "max_tokens" in sent and ("max_completion_tokens" in said or fault.refuses("max_tokens")):
            return replace(self, token_limit="max_completion_tokens")
        names_effort = "reasoning_effort" in said or "reasoning.effort" in said
        if "temperature" in sent and fault.refuses("temperature"):
            return (
                replace(self, reasoning="off") if self._may_stop_reasoning else self._without("temperature")
            )
        if names_effort and self.reasoning == "off":
            return replace(self, reasoning="always")
        if names_effort and self._may_stop_reasoning:
            return replace(self, reasoning="off")
        if not self.responses_api and (names_effort or fault.wants_responses_api):
            return replace(self, responses_api=True)
        return None

    @property
    def _may_stop_reasoning(self) -> bool:
        return self.reasoning == "default" and not self.responses_api

    def _without(self, name: str) -> Self:
        return replace(self, left_out=self.left_out | {name})
