"""One language."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from flowhand.errors import Failure
from flowhand.locales.intent import IntentFile
from flowhand.locales.scenarios import Scenario
from flowhand.protocol.events import Problem

PLACEHOLDER = re.compile(r"\{\{\s*([\w.-]+)\s*\}\}")


def fill(template: str, values: Mapping[str, object]) -> str:
    """Fill `{{name}}` in one pass, so that a value is never read as a template.

    A name with no value stays, as prompts may show Node-RED's own `{{payload}}`.
    """
    return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), template)


@dataclass(frozen=True, eq=False)
class Locale:
    """What a language lacks of scenarios and messages is filled in from English."""

    tag: str
    scenarios: Mapping[str, Scenario]
    messages: Mapping[str, str]
    intent: IntentFile

    def text(self, key: str, /, **values: object) -> str:
        return fill(self.messages[key], values) if values else self.messages[key]

    def problem(self, failure: Failure) -> Problem:
        return Problem(code=failure.code, message=self.text(failure.key, **failure.values))
