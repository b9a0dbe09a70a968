"""Reads the words for a dashboard's widget."""

import re
import unicodedata
from functools import partial

from flowhand.flows.blueprints.blanks import seconds_of
from flowhand.flows.connectors.address import written
from flowhand.flows.connectors.dashboard import CONTROLS, OPTIONS
from flowhand.flows.sketch.numbers import decimal
from flowhand.guided.questions import Question
from flowhand.guided.systems.said import Said
from flowhand.guided.words import QUOTES

Facts = dict[str, str]

# A word, or one sign of a script that has no spaces.
_PIECE = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]|[^\W\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+"
)
# A topic, an entity, a host, a file or a node id.
_NAME = re.compile(r"(?a)[\w+#-]*(?:[/=_][\w+#-]+|\.[a-z]\w*)+")
_NUMBER = re.compile(r"(?:(?<!\d)(?<!\d )[-\u2212]|(?<= )-(?=\d+\D*$))?\d+(?:[.,']\d+| \d{3}(?!\d))*")
# Beside the units that can be converted.
_UNIT = re.compile(
    r"(?i:%(?: ?r[hf])?|°\w?|pp[mb]|[km]?hz|rpm|ph|lux|lx|db[am]?|k?va?r?|kva|ah|kgf|nm|t|ton\w*|gpm|cfm|ntu"
    r"|[€$£¥]|percent|[^\W\d]{1,3}[23]?/[^\W\d]{1,3}[23]?)"
)
_STORE = re.compile("(?i)sqlite|influx|csv")
_DISPLAYS = ("gauge", "chart", "table")


def read_widget(said: Said) -> str | None:
    kind, rest = _widget_in(said, said.text)
    if not kind or (said.part == "source" and kind not in CONTROLS):
        return None
    is_placed = any(map(partial(_says_where, said), said.about))
    # "The wall switch" is a device, unless it is itself said to be on the dashboard.
    if not is_placed and (rest or not _is_meant(said, kind)):
        return None
    facts = _facts(said, kind)
    others = (each for each in said.others if _widget_in(said, each)[1] or _NAME.search(each))
    label = facts.pop("label", "") or rest or _without_article(said, next(others, ""))
    return written("dashboard", kind, label, **facts)


def _widget_in(said: Said, text: str) -> tuple[str, str]:
    """Which widget the words name, and what else they hold. The dashboard itself shows a text."""
    if _NAME.search(text):
        return "", text
    words = said.quantities.meanings(text, "dashboard")
    named = [each for each in OPTIONS if each in words] or ["text"] * bool({"dashboard", "panel"} & {*words})
    return next(iter(named), ""), _without(said, text, "dashboard")


def _without(said: Said, text: str, name: str) -> str:
    """The text from its first to its last word that the list does not know."""
    whole = said.quantities.meanings(text, name)
    unknown = [
        piece
        for piece in _PIECE.finditer(text)
        if said.quantities.meanings(f"{text[: piece.start()]} {text[piece.end() :]}", name) == whole
    ]
    return text[unknown[0].start() : unknown[-1].end()] if unknown else ""


def _without_article(said: Said, text: str) -> str:
    first, _, rest = text.partition(" ")
    is_article = len(first) < 4 and said.quantities.meanings(first, "dashboard") == ["filler"]
    return rest if rest and is_article else text


def _is_dashboard(said: Said, text: str) -> bool:
    words = {*said.quantities.meanings(text, "dashboard")} - {"filler"}
    return bool(words) and words <= {"dashboard", "panel"} and not _without(said, text, "dashboard")


def _says_where(said: Said, text: str) -> bool:
    return _is_dashboard(said, text) or bool(said.quantities.meanings(text, "dashboard_place"))


def _is_meant(said: Said, kind: str) -> bool:
    """Whether a bare word is a widget. A switch may be on a wall, and a text may be an SMS."""
    words = said.quantities.meanings(_NAME.sub(" ", said.request), "dashboard")
    others = [_widget_in(said, each) for each in said.others]
    if kind == "table" and _STORE.search(said.request) and not any(map(_STORE.search, said.others)):
        return False  # It is that store's.
    if kind in (*_DISPLAYS, "number") or "dashboard" in words or _is_dashboard(said, said.text):
        # A switch that a flow turns on is a device, whatever else is shown.
        return said.part == "source" or kind not in CONTROLS or "show" in words
    if kind not in CONTROLS:
        return "show" in words or any(other in _DISPLAYS and not rest for other, rest in others)
    if said.part == "target":
        return False
    if any(other in (*_DISPLAYS, "text") and not rest for other, rest in others):
        return True
    if kind != "slider":
        return False
    options = [said.locale.text(f"guided.dashboard.{each}") for each in ("control", "device")]
    return not said.answers.choice(f"widget {said.text}", "guided.ask.widget", options, thing=said.text)


def _facts(said: Said, kind: str) -> Facts:
    facts: Facts = {}
    for text in said.about:
        found = _fact(said, text, kind)
        if any(facts.get(name, value) != value for name, value in found.items()):
            question = Question(f"about {text}", "guided.ask.widget_words", words=text, thing=said.text)
            found = said.answers.to(question, partial(_fact, said, kind=kind))
        facts |= found
    # A unit or a range that is said of several widgets at once is for those that have one.
    return {
        name: value for name, value in facts.items() if name in ("label", "page", "group", *OPTIONS[kind])
    }


def _fact(said: Said, text: str, kind: str) -> Facts:
    """Words that are nothing else are the label."""
    text = text.strip(f" ()\uff08\uff09{QUOTES}")
    if _is_dashboard(said, text):
        return {}
    places = said.quantities.meanings(text, "dashboard_place")
    if places and (name := _without(said, text, "dashboard_place")):
        return {"group" if "group" in places else "page": name}
    if _is_unit(said, text):
        return {"unit": text}
    if numbers := _numbers(said, text):
        return numbers
    if kind == "chart" and said.quantities.time_unit(text) and (time := said.quantities.duration(text)):
        return {"hours": decimal(round(seconds_of(time) / 3600, 2))}
    return {"label": text}


def _is_unit(said: Said, text: str) -> bool:
    plain = unicodedata.normalize("NFKC", text)
    return bool(_UNIT.fullmatch(plain) or (said.quantities.unit(text) and not _without(said, text, "units")))


def _numbers(said: Said, text: str) -> Facts:
    """A range such as "-20 to 40 °C", one end of it, or a step."""
    plain = re.sub(r"(?<=\d) ([-\u2013]) (?=[\d-])", r"\1", unicodedata.normalize("NFKC", text))
    values = [said.quantities.number(each) for each in _NUMBER.findall(plain)]
    numbers = [each for each in values if each is not None]
    parts = [each.strip(" -\u2013~\u301c.\u2026") for each in _NUMBER.split(plain)]
    units = [each for each in parts if _is_unit(said, each) and each is parts[-1]]
    words = " ".join(each for each in parts if each not in units)
    if not numbers or len(numbers) != len(values) or _without(said, words, "dashboard_range"):
        return {}
    unit = {"unit": units[0]} if units else {}
    if len(numbers) == 2:
        return {"min": decimal(min(numbers)), "max": decimal(max(numbers))} | unit
    named = said.quantities.meanings(words, "dashboard_range")
    name = next((each for each in ("step", "max", "min") if each in named), "")
    return {name: decimal(numbers[0])} | unit if name and len(numbers) == 1 else {}
