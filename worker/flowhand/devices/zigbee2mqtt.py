"""Reads zigbee2mqtt's list of devices."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from flowhand.devices.entity import Entity, choices, label, listed, mapping, plain

_PUBLISHED, _SETTABLE = 1, 2
_DEEPEST = 3


def entities(base: str, devices: object) -> Iterator[Entity]:
    for device in map(mapping, listed(devices)):
        name = device.get("friendly_name")
        if not isinstance(name, str) or device.get("type") == "Coordinator" or device.get("disabled"):
            continue
        definition = mapping(device.get("definition"))
        about = f"{label(device.get('description'))} {label(definition.get('description'))}".strip()
        bare = Entity(topic=f"{base}/{name}", device=label(name), about=about)
        yield from list(_exposed(bare, definition.get("exposes"), (), _DEEPEST)) or [bare]


def _exposed(bare: Entity, exposes: object, path: tuple[str, ...], depth: int) -> Iterator[Entity]:
    for expose in map(mapping, listed(exposes)):
        own = label(expose.get("property"))
        inside = (*path, own) if own else path
        if "features" in expose and depth:
            # A light or a switch only groups its features. A composite also nests them in the payload.
            group = bare if own else replace(bare, kind=label(expose.get("type")))
            yield from _exposed(group, expose["features"], inside, depth - 1)
        elif own:
            yield _feature(bare, expose, inside)


def _feature(bare: Entity, expose: dict[str, Any], path: tuple[str, ...]) -> Entity:
    access = expose["access"] if isinstance(expose.get("access"), int) else _PUBLISHED
    values, settable = _values(expose), bool(access & _SETTABLE)
    return replace(
        bare,
        name=label(expose.get("label") or expose.get("name")),
        field=".".join(path) if access & _PUBLISHED else "",
        unit=label(expose.get("unit")),
        states=values if expose.get("type") in ("binary", "enum") and not settable else None,
        command_topic=f"{bare.topic}/set" if settable else "",
        payloads={meaning: _nested(path, value) for meaning, value in values.items()} if settable else None,
        minor=bool(expose.get("category")) or len(path) > 1 or path == ("linkquality",),
    )


def _values(expose: dict[str, Any]) -> dict[str, Any]:
    words = ("on", "off", "toggle", "min", "max")
    named = {word: value for word in words if (value := plain(expose.get(f"value_{word}"))) is not None}
    return named or choices(expose.get("values")) or {"example": 0 if expose.get("type") == "numeric" else ""}


def _nested(path: tuple[str, ...], value: Any) -> Any:
    return {path[0]: _nested(path[1:], value)} if path else value
