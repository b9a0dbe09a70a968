"""A blueprint's file."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from flowhand.flows.blueprints.blanks import ATTACHABLE, Blank, Json, first_fault, names_in
from flowhand.flows.blueprints.collection import id_of_file
from flowhand.flows.blueprints.results import ADJUSTMENTS, OUTCOME, is_tested, uses, with_their_blanks
from flowhand.flows.blueprints.scenario import BUILT_IN, Scenario
from flowhand.locales.locale import Locale

# What steps may name beside the blanks: all that holds an action back, and what is kept apart.
CONDITIONS, PER = "conditions", "per"
# The attached conditions that are part of a state, and all the moments at which a state may change.
FOLLOWED, UPDATES = "followed", "updates"
# Repeats a message that is of no device for each of them.
EACH_DEVICE = "each_device"
_PARTS = (CONDITIONS, EACH_DEVICE, PER, FOLLOWED, UPDATES, ADJUSTMENTS, OUTCOME)
# What a scenario may expect beside the blanks: an HTTP answer, and a message for a `node` step.
ANSWER, NODE = "answer", "node"
_NAMING = ("use", "on", "with", "minus", "over", "given", "without")
_INHERITED = ("blanks", "steps", "scenarios", "follows")


class BadBlueprint(ValueError):
    """Its text names the place in the file, and the fault."""


def _spliced(step: object) -> object:
    if isinstance(step, str):
        return {"use": step.strip().removeprefix("$")}
    for name, value in step.items() if isinstance(step, dict) else ():
        if name in ("do", "use", "on", "id") and not isinstance(value, str):
            raise ValueError(f"{name} takes one name in quotes")
    return step


class Blueprint(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    id: str = Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,59}$")
    english_title: str = Field(alias="title", min_length=1, max_length=100)
    english_sentence: str = Field(alias="sentence", min_length=1, max_length=500)
    # By a locale's tag: the title and the sentence.
    translations: dict[str, tuple[str, str]] = {}
    # Its example's name among the flow templates, where that is not the title.
    template: str = ""
    tags: tuple[str, ...] = ()
    samples: tuple[str, ...] = ()
    blanks: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], Blank]
    # Unless a target holds {{device}}, a wildcard's devices are taken together: all must hold, or any.
    devices: Literal["", "all", "any"] = ""
    # Blanks that trade places when `then` switches off and `else` on, so that conditions hold back the on.
    mirror: dict[str, str] = {}
    # Attached blanks that are part of the state if `else` switches off.
    follows: tuple[Literal["only_if", "during"], ...] = ()
    steps: list[Annotated[Json, BeforeValidator(_spliced)]] = Field(min_length=1, max_length=100)
    example: Json
    scenarios: list[Scenario] = Field(min_length=1, max_length=20)

    def title(self, locale: Locale) -> str:
        return self._translated(locale, 0, "title") or self.english_title

    def sentence(self, locale: Locale) -> str:
        return self._translated(locale, 1, "sentence") or self.english_sentence

    def usage(self) -> Json:
        """What a model needs to fill it in."""
        blanks = {name: blank.type + "?" * blank.optional for name, blank in self.blanks.items()}
        return {"blueprint": self.id, "blanks": blanks, "example": self.example}

    def option(self, name: str) -> bool:
        """Whether any of its steps has it, such as `cycle`."""
        return any(name in step for step in self.steps)

    @property
    def adjusts(self) -> bool:
        """Whether it takes `unit`, `tounit`, `arithmetic` and `round` for the number that it sends."""
        return uses(self.steps, ADJUSTMENTS, OUTCOME)

    @property
    def tests_result(self) -> bool:
        return is_tested(self.steps)

    @property
    def takes(self) -> dict[str, Blank]:
        """Its own blanks, and those that attach to any blueprint."""
        return self.blanks | {name: each for name, each in ATTACHABLE.items() if name not in self.blanks}

    def _translated(self, locale: Locale, at: int, part: str) -> str:
        """An operator's language need not touch the shipped files."""
        own = self.translations.get(locale.tag, ("", ""))[at]
        return locale.messages.get(f"blueprint.{self.id}.{part}", own)

    @model_validator(mode="after")
    def _names_are_blanks(self) -> Self:
        self.blanks.update(with_their_blanks(self.blanks, self.steps))
        for place, name, others in self._names():
            if name.partition(".")[0] not in (*self.takes, *others):
                raise ValueError(f"{place}: there is no blank {name}, only {', '.join(self.blanks)}")
        return self

    def _names(self) -> Iterator[tuple[str, str, tuple[str, ...]]]:
        for at, step in enumerate(self.steps, 1):
            named = [name for key in _NAMING for name in names_in(step, key)]
            named += [each.strip("$?") for each in step.values() if is_reference(each)]
            yield from ((f"step {at}", name, _PARTS) for name in named)
        for scenario in self.scenarios:
            named = [name for line in scenario.lines for name in line.names]
            for name in (*named, *scenario.given, *scenario.without):
                yield f'scenario "{scenario.name}"', name, (*BUILT_IN, ANSWER, NODE)
        for name, blank in self.blanks.items():
            others = filter(None, (blank.ends, blank.differs, blank.yields_to))
            yield from ((f"blanks.{name}", other, ()) for other in others)
        yield from (("mirror", name, ()) for pair in self.mirror.items() for name in pair)


def is_reference(value: object) -> bool:
    """`$name`, or `$name?` for a property that is left out with its blank."""
    return isinstance(value, str) and value[:1] == "$" and value[1:].removesuffix("?").isidentifier()


def read_blueprint(path: Path, others: Mapping[str, Blueprint]) -> Blueprint:
    """Raises `BadBlueprint`. With `like`, the file takes what it leaves out from one of the others."""
    try:
        written: dict[str, Any] = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise BadBlueprint(f"it cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadBlueprint("it is not UTF-8. Save the file as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadBlueprint(f"it is no valid TOML: {error}") from None
    if like := str(written.pop("like", "")):
        if like not in others:
            raise BadBlueprint(f"like: no shipped blueprint is called {like}")
        written = {name: getattr(others[like], name) for name in _INHERITED} | written
    try:
        return Blueprint.model_validate(written | {"id": id_of_file(path)})
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("id",):
            raise BadBlueprint("name the file with a-z, digits, _ and - only") from None
        raise BadBlueprint(first_fault(error)) from None
