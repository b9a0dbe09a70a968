"""Turns the example of a message, such as "Temp is 21.5 °C" or {"t": <value>}, into one with placeholders."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from flowhand.guided.things import DEVICE

_HOLE = re.compile(
    r"""\{\{\s*([^{}]{1,40}?)\s*\}\}|\$?\{([^{}":]{1,40})\}|<([^<>]{1,40})>|\b(X{1,3}|N{1,2}|xx)\b"""
    r"""|(\.{3}|…+|[○〇◯]+|_{2,}|%[sd])|(?<=":)\s?((?!true|false|null)(?u:[^\W\d][\w .]*?))(?=\s*[,}])""",
    re.ASCII,
)
_NUMBER = re.compile(r"(?<![A-Za-z\d_.])-?\d+(?:[.,]\d+)?(?![\w]*\":)")
_LAST_WORD = re.compile(r"(?:(?<=: )|(?<=：))\w+$")
_KEY = re.compile(r'"([^"]+)"\s*:\s*"?$')
_PAIR = re.compile(r'"([^"]+)"\s*:\s*(?:"([^"]+)"|(-?[\d.]+))')


@dataclass(frozen=True)
class Values:
    """What a message can hold."""

    # Each placeholder, in the request's order, with the names that the request may have for it.
    names: Mapping[str, Sequence[str]]
    # The names for a wildcard's device, or None with no wildcard.
    device: Sequence[str] | None
    # The rest of the request, which may show a sample payload.
    sample: str


def with_placeholders(message: str, values: Values) -> str | None:
    """None where it is not clear which value goes where."""
    holes = list(_HOLE.finditer(message)) or _examples(message, values) or list(_LAST_WORD.finditer(message))
    filled = [_named(hole, values) for hole in holes]
    unused = [each for each in values.names if each not in filled]
    if values.device is not None and DEVICE not in filled:
        # "{plant} needs water": beside a wildcard, a name that is no value's is the device's.
        names = (at for at, hole in enumerate(holes) if not filled[at] and _name_of(hole).isalpha())
        if (at := next(names, None)) is not None:
            filled[at] = DEVICE
    if not holes or filled.count(None) > len(unused):
        return None
    for hole, placeholder in reversed([*zip(holes, [each or unused.pop(0) for each in filled], strict=True)]):
        message = f"{message[: hole.start()]}{placeholder}{message[hole.end() :]}"
    return message


def _examples(message: str, values: Values) -> list[re.Match[str]]:
    """Its numbers, and texts that the sample payload has too. Those that the sample shows are the surest."""
    texts = [re.escape(text) for _, text, _ in _PAIR.findall(values.sample) if text]
    found = list(re.finditer("|".join([*texts, _NUMBER.pattern]), message))
    named = [each for each in found if _named(each, values)]
    return named if len(named) >= len(values.names) else found


def _name_of(hole: re.Match[str]) -> str:
    name = next(filter(None, hole.groups()), "").strip().casefold()
    return name.removeprefix("msg.").removeprefix("payload.")


def _named(hole: re.Match[str], values: Values) -> str | None:
    """By the hole's own name, the sample's key that has its value, or the JSON key before it."""
    if (name := _name_of(hole)) == "topic":
        return "{{topic}}"
    shown = [key for key, *value in _PAIR.findall(values.sample) if hole[0].replace(",", ".") in value]
    before = _KEY.search(hole.string, 0, hole.start())
    for said in map(str.casefold, filter(None, [name, *shown, before[1] if before else ""])):
        if values.device and said in values.device:
            return DEVICE
        if (
            len(
                fitting := [
                    each
                    for each, names in values.names.items()
                    if any(name.startswith(said) for name in names)
                ]
            )
            == 1
        ):
            return fitting[0]
    return None
