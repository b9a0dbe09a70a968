"""The kinds of value that settings take, each read as users write it."""

import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field
from pydantic_settings import NoDecode


def _url(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        try:  # These errors quote parts of the URL, which may be a password.
            parts = urlsplit(url)
            valid = parts.scheme in schemes and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise ValueError(
                f"must look like {schemes[0]}://host:port ({', '.join(schemes)}), "
                "with any of / # ? @ in a password percent-encoded"
            )
        return parts.geturl()

    return AfterValidator(check)


def _split(value: object) -> object:
    """Items may be in quotes, on lines of their own, or a JSON list."""
    if not isinstance(value, str):
        return value
    if re.search("[;；，、]", value):
        raise ValueError("separate the items with commas, as in one,two")
    return [item for each in re.split(r"[,\r\n]", value) if (item := each.strip().strip(" []\"'"))]


def _split_names(value: object) -> object:
    """`ann ben` is more likely two names than one, so it takes a comma to show that a space is meant."""
    if isinstance(value, str) and re.search(r"[ \t|]", value) and not re.search(r"[,\r\n\"']", value):
        raise ValueError("separate the names with commas. One name with a space in it ends with a comma")
    return _split(value)


def _users(names: tuple[str, ...]) -> tuple[str, ...]:
    if any(name == "*" or set(name) & set("/+#") for name in names):
        raise ValueError("there is no wildcard. Write an editor login's /, + or # as %2F, %2B or %23")
    return names


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _topic_prefix(prefix: str) -> str:
    if not (prefix := prefix.strip("/")) or prefix.startswith("$") or {"+", "#"} & set(prefix):
        raise ValueError("must be a topic with no wildcard and no leading $")
    return prefix


def _filters(filters: tuple[str, ...]) -> tuple[str, ...]:
    """A level that is only `*` is meant as a wildcard, and is none."""
    level = r"(?:\+|(?!\*+(?:/|$))[^/+#\x00-\x1f\x7f-\x9f]*)"
    if wrong := next(
        (each for each in filters if not re.fullmatch(rf"(?:{level}/)*(?:{level}|#)", each)), None
    ):
        raise ValueError(
            f"{wrong!r} is no MQTT topic filter. + stands for one whole level, # for the rest, "
            "and commas separate filters"
        )
    return filters


def _origins(origins: tuple[str, ...]) -> tuple[str, ...]:
    """As browsers send them."""
    plain = [re.sub(r"^(http://.+):80$|^(https://.+):443$", r"\1\2", each.rstrip("/")) for each in origins]
    if not all(re.fullmatch(r"https?://[^\s/*?#@]+", origin) for origin in plain):
        raise ValueError("must list origins such as https://hmi.example.org:8443, with no path and no *")
    return tuple(plain)


def _expand(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("starts with ~ and the name of no user. Write ~/ for your home folder") from None


AnyCase = BeforeValidator(_lower)
Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_names)]
Users = Annotated[Names, AfterValidator(_users)]
Origins = Annotated[Names, AnyCase, AfterValidator(_origins)]
TopicFilters = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split), AfterValidator(_filters)]
TopicPrefix = Annotated[str, AfterValidator(_topic_prefix)]
RedisUrl = Annotated[str, _url("redis", "rediss")]
MqttUrl = Annotated[str, _url("mqtt", "mqtts", "ws", "wss")]
HttpUrl = Annotated[str, _url("http", "https")]
UserPath = Annotated[Path, AfterValidator(_expand)]
Count = Annotated[int, Field(ge=1)]
Cap = Annotated[int, Field(ge=0)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Ways = Annotated[tuple[Literal["mqtt", "redis", "http"], ...], NoDecode, BeforeValidator(_split), AnyCase]
ToolCalls = Annotated[Literal["native", "guided", "off"], AnyCase]
