"""Finds the answer in a model's reply, or says what the model must repair."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flowhand.typed.answer_schema import AnswerSchema
from flowhand.typed.checker import Checker
from flowhand.typed.reply_values import MAX_CHARS, Unreadable, values_in

# A repair comes on top of the prompt's budget, so it is kept short.
_QUOTED_CHARS = 1000
_FAULT_CHARS = 200


@dataclass(frozen=True)
class TypedAnswer:
    """Masked, and valid as it is."""

    data: Any

    @property
    def text(self) -> str:
        return json.dumps(self.data, ensure_ascii=False)


@dataclass(frozen=True)
class Rejected:
    """The start of the reply, and what is wrong with it. Both are masked."""

    quoted: str
    faults: list[str]


@dataclass(frozen=True)
class Judge:
    schema: AnswerSchema
    checker: Checker
    user: str
    # Words a fault: `Locale.text`.
    text: Callable[..., str]

    async def verdict(self, reply: str, *, truncated: bool) -> TypedAnswer | Rejected:
        if isinstance(found := await self._answer_in(reply, truncated), TypedAnswer):
            return found
        # Each is masked before it is cut, since half a secret is not recognised.
        mask = self.schema.redactor.text
        quoted = mask(reply[: 10 * _QUOTED_CHARS]).strip()[:_QUOTED_CHARS] or "…"
        return Rejected(quoted, [_shortened(mask(fault[:MAX_CHARS])) for fault in found])

    async def _answer_in(self, reply: str, truncated: bool) -> TypedAnswer | list[str]:
        if len(reply) > MAX_CHARS:
            return [self.text("typed.fault.too_long")]
        try:
            found = values_in(reply, self.schema.choices, whole=not truncated)
        except Unreadable as error:
            return [self.text("typed.fault.not_json", cause=error)]
        if not found:
            return [self.text("typed.fault.too_long")]
        verdict = await self._choose(inner := self.schema.unwrapped(found))
        if isinstance(verdict, TypedAnswer) or inner == found or not self.schema.resembles_envelope:
            return verdict
        return outer if isinstance(outer := await self._choose(found), TypedAnswer) else verdict

    async def _choose(self, written: list[Any]) -> TypedAnswer | list[str]:
        schema, text = self.schema, self.text
        # Masking comes first, so that what is validated is what is delivered.
        values = await asyncio.to_thread(lambda: list(map(schema.masked, written)))
        if (faults := await self.checker.faults(self.user, schema.draft, schema.exact, values)) is None:
            return [text("typed.fault.too_slow")]
        valid = {
            json.dumps(value, sort_keys=True): value
            for value, wrong in zip(values, faults, strict=True)
            if not wrong
        }
        if valid:
            return TypedAnswer(*valid.values()) if len(valid) == 1 else [text("typed.fault.several")]
        meant = max(range(len(values)), key=lambda at: len(json.dumps(values[at])))
        return faults[meant] + ([text("typed.fault.secret")] if values[meant] != written[meant] else [])


def _shortened(fault: str) -> str:
    """The place comes first and the rule last, with the whole value between them."""
    half = _FAULT_CHARS // 2
    return fault if len(fault) <= _FAULT_CHARS else f"{fault[:half]}…{fault[-half:]}"
