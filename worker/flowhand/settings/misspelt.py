"""Stops the start at a variable that was meant as a setting, since the default would apply unseen.

Other unknown names pass: Kubernetes, Node-RED, profiles and plugins all have variables that start alike.
"""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher

from flowhand.errors import SetupError
from flowhand.settings.fields import Settings, holds_secret, variable_name

_PREFIX = "FLOWHAND"
# What Kubernetes adds for each Service.
_SERVICE_LINK = re.compile(r"_SERVICE_(?:HOST|PORT)(?:_|$)|_PORT_\d+_(?:TCP|UDP|SCTP)")
_NEAR = 0.8
# One slip of the fingers, for the names that other programs' variables may resemble.
_VERY_NEAR = 0.92


def refuse_misspelt(variables: Mapping[str, str], own: Settings) -> None:
    known = [variable_name(field) for field in Settings.model_fields]
    from_files = {f"{variable_name(field)}_FILE" for field in Settings.model_fields if holds_secret(field)}
    for name in sorted(variables.keys() - known - from_files):
        if _SERVICE_LINK.search(name) or variables[name].startswith(("tcp://", "udp://", "sctp://")):
            continue
        if (meant := _meant(name, known)) and not _is_named_by_a_file(name, own):
            meant += "_FILE" if name.endswith("_FILE") and f"{meant}_FILE" in from_files else ""
            raise SetupError(f"{name} is no setting. Did you mean {meant}? Rename it, or remove it.")


def _meant(name: str, known: list[str]) -> str | None:
    letters = re.sub(r"[\W_]", "", name)
    if _likeness(letters[: len(_PREFIX)], _PREFIX) >= _NEAR:
        rest = re.sub(r"^(?:FLOW[\W_]?HAND|[^\W_]+)[\W_]*", "", name)
        scores = {each: _word_likeness(rest, each.removeprefix(f"{_PREFIX}_")) for each in known}
        least = _NEAR
    else:
        # OPENAI_API_KEY_2 is some other program's.
        others = [each for each in known if not each.startswith(_PREFIX) and not name.startswith(each)]
        scores, least = {each: _likeness(name, each) for each in others}, _VERY_NEAR
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= least else None


def _word_likeness(one: str, other: str) -> float:
    """Whatever the order of the words, and with or without an ending that is easily left out or added."""
    spellings = [(name, re.sub(r"_(?:FILE|SECONDS|DIR|URL)$", "", name)) for name in (one, other)]
    if any(sorted(a.split("_")) == sorted(b.split("_")) for a in spellings[0] for b in spellings[1]):
        return max(_NEAR, _likeness(one, other))
    likeness = max(_likeness(each, other) for each in (one, one.removesuffix("_FILE")))
    return max(likeness, _VERY_NEAR) if likeness >= _NEAR and other.startswith(one) else likeness


def _likeness(one: str, other: str) -> float:
    matcher = SequenceMatcher(None, one, other)
    return matcher.ratio() if matcher.quick_ratio() >= _NEAR else 0


def _is_named_by_a_file(name: str, own: Settings) -> bool:
    """A profile's `apiKeyEnv` and an MCP server's `${NAME}` may be called anything."""
    files = (path for path in (own.profiles_file, own.mcp_config) if path and path.is_file())
    return any(name.encode() in path.read_bytes().upper() for path in files)
