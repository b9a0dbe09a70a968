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
# Before the name of what the compiler keeps on the message, beside the payload.
DEVICE, READ_VALUE = "$msg.device", "$msg.values."
# Patterns that JavaScript and JSONata both read, and that ignore case. 1,234 could be two numbers.
A_NUMBER = r"^\s*\+?(-?\d+(\.\d+|,\d\d?)?(e[-+]?\d\d?)?)\s*$"
NO_VALUE = r"^\s*(unavailable|unknown|undefined|null|nan)?\s*$"
TRUTHS = {"true": True, "false": False}
ON_OFF = {"on": True, "off": False, "1": True, "0": False, "yes": True, "no": False} | TRUTHS
# A door that is open is on, as in Home Assistant.
ON_OFF |= {"open": True, "opened": True, "closed": False}
_LOOKED_UP = ", $lowercase($trim($string("
# The JSONata before and after a field, with which a switch gets null or nothing for an unknown value.
READ_AS = {
    "number": ("$number($replace($match($string(", f'), /{A_NUMBER}/i).groups[0], ",", "."))'),
    "text": ("($value := ", f"; $contains($string($value), /{NO_VALUE}/i) ? null : $value)"),
    "truth": (f"$lookup({json.dumps(TRUTHS)}{_LOOKED_UP}", "))))"),
    "on_off": (f"$lookup({json.dumps(ON_OFF)}{_LOOKED_UP}", "))))"),
}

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
    if field == DEVICE:
        return [("device",)]
    if field.startswith(READ_VALUE):
        return [("values", field.removeprefix(READ_VALUE))]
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
    if kind != "jsonata":
        return None
    if form := read_as(written):
        written = written.removeprefix(READ_AS[form][0]).removesuffix(READ_AS[form][1])
    if found := _FIRST_TRIED.match(written):
        return field_name(found[1])
    field = field_at(written.replace("`", ""), "msg") if form else None
    return field if field and jsonata(field) == written else None


def read_as(written: str) -> str:
    """The key of `READ_AS` that a switch's property was made with, or an empty text."""
    forms = (
        form for form, (head, tail) in READ_AS.items() if written.startswith(head) and written.endswith(tail)
    )
    return next(forms, "")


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


def javascript(field: str, message: str = "msg") -> str:
    """An expression for the field of `message`, which may itself be undefined."""
    found = [message + "".join(map(_javascript_step, path)) for path in paths(field)]
    return f"({' ?? '.join(found)})" if len(found) > 1 else found[0]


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


def _javascript_step(key: str | int) -> str:
    return f"?.{key}" if str(key).isascii() and str(key).isidentifier() else f"?.[{json.dumps(key)}]"


def _jsonata_step(key: str | int) -> str:
    if isinstance(key, int):
        return f"[{key}]"
    if key.isascii() and key.isidentifier() and key not in _KEYWORDS:
        return f".{key}"
    return f".{literal(key)}" if "`" in key or "msg" in key else f".`{key}`"
