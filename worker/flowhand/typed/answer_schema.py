"""A request's schema as a turn uses it: for the validator, for the model, and to mask an answer by."""

import json
from typing import Any

from flowhand.redaction import Redactor
from flowhand.typed.keywords import LATEST, draft_of
from flowhand.typed.server_schema import ENVELOPE, enforceable, enveloped, needs_envelope
from flowhand.typed.subschemas import Schema, rewritten, subschemas

# Every reference is local by now, so these could only mislead a validator or a server.
_ADDRESSES = ("$schema", "$id", "id")
_SAMPLES = ("const", "default", "examples")


class AnswerSchema:
    def __init__(self, given: Schema | bool, redactor: Redactor) -> None:
        """`given` has passed `check_schema`."""
        self.redactor = redactor
        self.draft = draft_of(given) or LATEST
        self.exact: Schema = rewritten(given, _without_addresses) if isinstance(given, dict) else {}
        masked = self._masked_texts(rewritten(self.exact, self._masked_samples))
        parts = [part for _, part in subschemas(masked) if isinstance(part, dict)]
        self.choices = {
            choice for part in parts for choice in part.get("enum", ()) if isinstance(choice, str)
        }
        # Then what looks like the envelope may be the user's own object.
        self.resembles_envelope = any(ENVELOPE in part.get("properties", ()) for part in parts)
        self._has_envelope = needs_envelope(masked)
        asked = enveloped(masked) if self._has_envelope else masked
        self.for_prompt = json.dumps(asked, ensure_ascii=False, separators=(",", ":"))
        self.for_server = enforceable(asked)

    def unwrapped(self, values: list[Any]) -> list[Any]:
        """A model that the server does not hold to the schema may leave the envelope out."""
        return [value[ENVELOPE] if self._is_envelope(value) else value for value in values]

    def _is_envelope(self, value: Any) -> bool:
        return self._has_envelope and isinstance(value, dict) and value.keys() == {ENVELOPE}

    def masked(self, value: Any) -> Any:
        return self._with_choices(value, self.redactor.json(value))

    def _with_choices(self, value: Any, masked: Any) -> Any:
        """`{"token": "expired"}` holds no secret if the schema offers "expired" as a choice."""
        if isinstance(value, dict):
            return {name: self._with_choices(value.get(name), item) for name, item in masked.items()}
        if isinstance(value, list):
            return list(map(self._with_choices, value, masked))
        return value if isinstance(value, str) and value in self.choices else masked

    def _masked_samples(self, part: Schema) -> Schema:
        """The default of a property called `password` is one."""
        for name, member in part.get("properties", {}).items():
            for keyword in member.keys() & _SAMPLES if isinstance(member, dict) else ():
                member[keyword] = next(iter(self.redactor.json({name: member[keyword]}).values()))
        return part

    def _masked_texts(self, value: Any) -> Any:
        """Not by names, which would take the schema of a property called `credentials` for a secret."""
        if isinstance(value, dict):
            return {self.redactor.text(name): self._masked_texts(item) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(self._masked_texts, value))
        return self.redactor.text(value) if isinstance(value, str) else value


def _without_addresses(part: Schema) -> Schema:
    return {keyword: value for keyword, value in part.items() if keyword not in _ADDRESSES}
