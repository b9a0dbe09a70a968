"""What is decided about a message before any model sees it."""

from dataclasses import dataclass

from flowhand.locales.locale import Locale
from flowhand.protocol.events import Intent


@dataclass(frozen=True)
class Plan:
    locale: Locale
    # Only when the user's language has no locale: its tag, or "" when it was detected and has no known name.
    answer_language: str | None
    # A key of `locale.scenarios`, unless the request gave an unknown one.
    scenario: str
    intent: Intent
    # Goes before the message in the prompt.
    preface: str = ""
    # To run before the model is asked. A name may belong to no tool.
    tools: tuple[str, ...] = ()
    # What decided the intent: literal, typed, query_word, pattern, regex, similarity or score.
    stage: str = ""
