"""How nodes reach the field that a step names. A dot may lead into an object, or be part of a name."""

import json
import re
from collections.abc import Iterator
from itertools import product

# In place of a field's name: the whole payload.
WHOLE = "value"
TOPIC = "topic"
# With a bar, it is a Jinja template that the message carries.
PLACEHOLDER = re.compile(r"\{\{(?P<third>\{)?\s*(?P<field>[^{}|\s][^{}|\n]{0,199}?)\s*\}\}(?(third)\})")

_PREFIX = re.compile(rf"(msg\.)?((payload|{WHOLE})(\.|(?=\[)|$))?")
_BRACKET = re.compile(r"""\[(\d{1,9}|"[^"]+"|'[^']+')\]\.?""")
_KEYWORDS = ("and", "or", "in", "true", "false", "null", "function")
_FIRST_TRIED = re.compile(r"\$exists\(payload\.`([^`]+)`\) \? ")
_MOST_PARTS, _MOST_MIXED = 12, 4

# Keys and list positions, from the message down.
Path = tuple[str | int, ...]


def inside_payload(field: str) -> str | None:
    """`power`, `value.power` and `msg.payload.power` are all `power`. None stands for the topic."""
    name = field.strip()
    return None if name.removeprefix("msg.") == TOPIC else _PREFIX.sub("", name, count=1)


def field_name(name: str) -> str:
    """What a step calls a field of the payload, which may itself be named `value` or `topic`."""
    return name if inside_payload(name) == name else f"{WHOLE}.{name}"


def paths(field: str) -> list[Path]:
    """Wherever the field may be, with the name as it stands first. Raises `ValueError` for too long a one."""
    if (name := inside_payload(field)) is None:
        return [(TOPIC,)]
    if name.count(".") + name.count("[") >= _MOST_PARTS:
        raise ValueError(f"a field is at most {_MOST_PARTS} levels deep")
    pieces = [
        [(piece[1:-1] if piece[0] in "\"'" else int(piece),)] if at % 2 else list(_splittings(piece))
        for at, piece in enumerate(_BRACKET.split(name))
        if piece
    ]
    found: list[Path] = [(name,)] if name and name[0] != "[" else []
    found += [tuple(key for piece in each for key in piece) for each in product(*pieces)]
    return [("payload", *path) for path in dict.fromkeys(found or [(name,)])]


def reference(field: str) -> tuple[str, str]:
    """A node's property and its type: `msg` where that can say it, else `jsonata`."""
    (first, *keys), *others = paths(field)
    if others or any('"' in str(key) and "'" in str(key) for key in keys):
        return jsonata(field), "jsonata"
    return "".join([str(first), *map(_property_step, keys)]), "msg"


def field_at(written: str, kind: str) -> str | None:
    """The field that a node's property stands for, or None if it is an expression of another kind."""
    if kind == "msg":
        name = re.sub(r"""^payload\[(["'])([^.]+)\1\]$""", r"payload.\2", written)
        inside = name.removeprefix("payload").removeprefix(".")
        return name if inside == name else field_name(inside) if inside else WHOLE
    found = _FIRST_TRIED.match(written) if kind == "jsonata" else None
    return field_name(found[1]) if found else None


def jsonata(field: str, missing: str = "") -> str:
    """An expression for the field's value. `missing` is one for a message that lacks it."""
    *tried, last = [
        *("".join(map(_jsonata_step, path))[1:] for path in paths(field)),
        *filter(None, [missing]),
    ]
    return "".join(f"$exists({each}) ? {each} : " for each in tried) + last


def required(field: str) -> str:
    """The value as a text. With a part missing, an address or a record would be another one."""
    return f"$string({jsonata(field, stop(f'{field} is missing'))})"


def stop(reason: str) -> str:
    return f"$error({literal(reason)})"


def javascript(field: str) -> str:
    found = ("msg" + "".join(f"?.[{json.dumps(key)}]" for key in path) for path in paths(field))
    return WHOLE if inside_payload(field) == "" else f"({' ?? '.join(found)})"


def literal(text: str) -> str:
    """A JSONata string. The word `msg` in an expression makes Node-RED look for the payload elsewhere."""
    return re.sub(r"\bmsg\b", r"ms\\u0067", json.dumps(text, ensure_ascii=False), flags=re.ASCII)


def _splittings(name: str) -> Iterator[Path]:
    """Each dot either divides or belongs to a key. In a long name, only one key may have dots."""
    first, *rest = name.split(".")
    for divides in product((False, True), repeat=len(rest)):
        keys = [first]
        for part, is_new in zip(rest, divides, strict=True):
            keys[-1:] = [keys[-1], part] if is_new else [f"{keys[-1]}.{part}"]
        if all(keys) and (len(rest) < _MOST_MIXED or sum("." in key for key in keys) < 2):
            yield tuple(keys)
            yield (
                tuple(int(key) if re.fullmatch(r"[0-9]{1,9}", key) else key for key in keys)
                if rest
                else (first,)
            )


def _property_step(key: str | int) -> str:
    if isinstance(key, int):
        return f"[{key}]"
    if re.fullmatch(r"\w[\w-]*", key, re.ASCII):
        return f".{key}"
    return f"['{key}']" if '"' in key else f'["{key}"]'


def _jsonata_step(key: str | int) -> str:
    if isinstance(key, int):
        return f"[{key}]"
    if key.isascii() and key.isidentifier() and key not in _KEYWORDS:
        return f".{key}"
    return f".{literal(key)}" if "`" in key or "msg" in key else f".`{key}`"
