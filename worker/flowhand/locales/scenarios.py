"""The format of `scenarios.json`, which node-red-make-iot-smart's files share."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from flowhand.protocol.wire import Incoming

Texts = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]


class Keyword(Incoming):
    key: Texts
    scenario: str | None = None
    new_human_prompt: str = ""
    # The tool to run before the model is asked. Absent, it is the tool that `newHumanPrompt` names.
    tool: str | None = None


class Scenario(Incoming):
    name: str = ""
    description: str = ""
    system_prompt: str = ""
    # Starter questions.
    prompt: Texts = ()
    tools: Texts = ()
    keywords: tuple[Keyword, ...] = ()
    # Words that suggest this scenario when a request names none. Unlike a keyword, they never override.
    hints: Texts = ()

    def over(self, base: "Scenario") -> "Scenario":
        """The fields that this one gives, and the rest from `base`."""
        return base.model_copy(update={field: getattr(self, field) for field in self.model_fields_set})


class ScenariosFile(Incoming):
    scenarios: dict[str, Scenario]

    @model_validator(mode="before")
    @classmethod
    def _wrap(cls, given: Any) -> Any:
        """Some of the plugin's files have their scenarios at the top, among other sections."""
        if not isinstance(given, dict) or "scenarios" in map(_plain, given):
            return given
        bare = {key: value for key, value in given.items() if _looks_like_a_scenario(value)}
        return {"scenarios": bare} if bare else given

    def over(self, base: Mapping[str, Scenario]) -> dict[str, Scenario]:
        """Fields replace those of `base`. Keywords add up; a phrase given again moves to its new entry."""
        taken = {
            _plain(phrase)
            for scenario in self.scenarios.values()
            for keyword in scenario.keywords
            for phrase in keyword.key
        }
        merged = {key: _without(taken, scenario) for key, scenario in base.items()}
        known = {_plain(key): key for key in base}
        for spelling, own in self.scenarios.items():
            key = known.get(_plain(spelling), spelling.strip())
            under = merged.get(key, Scenario())
            merged[key] = _with_keywords(own.over(under), own.keywords + under.keywords)
        return merged


def _plain(text: str) -> str:
    return text.strip().lower()


def _looks_like_a_scenario(value: object) -> bool:
    fields = {_plain(field.alias or name) for name, field in Scenario.model_fields.items()}
    return isinstance(value, dict) and not fields.isdisjoint(map(_plain, value))


def _without(phrases: set[str], scenario: Scenario) -> Scenario:
    trimmed = (
        keyword.model_copy(update={"key": tuple(key for key in keyword.key if _plain(key) not in phrases)})
        for keyword in scenario.keywords
    )
    return _with_keywords(scenario, tuple(keyword for keyword in trimmed if keyword.key))


def _with_keywords(scenario: Scenario, keywords: tuple[Keyword, ...]) -> Scenario:
    # Copying marks the field as given, which would stop it being filled in from another language.
    return scenario if keywords == scenario.keywords else scenario.model_copy(update={"keywords": keywords})
