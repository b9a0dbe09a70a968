"""The format of `scenarios.json`, which node-red-make-iot-smart's files share."""

from typing import Annotated, Any

from pydantic import BeforeValidator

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
    prompt: tuple[Any, ...] | str = ()
    tools: Texts = ()
    keywords: tuple[Keyword, ...] = ()
    # Words that suggest this scenario when a request names none. Unlike a keyword, they never override.
    hints: Texts = ()


class ScenariosFile(Incoming):
    scenarios: dict[str, Scenario]
