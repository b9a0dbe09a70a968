"""One Home Assistant's entities, areas and actions at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from flowhand.devices.entity import label, listed, mapping
from flowhand.flows.connectors.home_assistant import ENTITY_ID
from flowhand.nodered.home_assistant import Cached


@dataclass(frozen=True)
class Place:
    """An area or a floor."""

    id: str
    # Its name, then its aliases.
    names: tuple[str, ...]


@dataclass(frozen=True)
class Thing:
    """An entity. Two are equal whatever their states."""

    id: str
    # Its friendly name first.
    names: tuple[str, ...]
    device_class: str = ""
    area: Place | None = None
    floor: Place | None = None
    state: str = field(default="", compare=False)
    attributes: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def domain(self) -> str:
        return self.id.partition(".")[0]

    @property
    def places(self) -> list[Place]:
        return [each for each in (self.area, self.floor) if each]

    @property
    def title(self) -> str:
        return f"{self.names[0]} ({', '.join([self.id, *(self.area.names[:1] if self.area else ())])})"

    @property
    def options(self) -> list[str]:
        """The texts that it takes, if it lists them."""
        names = ("options", "hvac_modes", "source_list", "operation_list", "available_modes", "preset_modes")
        return [
            *map(
                label, next((listed(self.attributes[name]) for name in names if name in self.attributes), ())
            )
        ]


@dataclass(frozen=True)
class House:
    # The id of Node-RED's config node.
    server: str
    # Without a connection, the rest is empty or old.
    is_connected: bool
    things: dict[str, Thing]
    # None if they cannot be known.
    areas: dict[str, Place] | None
    actions: frozenset[str]

    @classmethod
    def of(cls, server: str, cached: Cached) -> "House":
        def by(name: str, key: str) -> dict[Any, dict[str, Any]]:
            return {label(each.get(key)): each for each in map(mapping, cached.registries.get(name, ()))}

        def place(key: str, entry: dict[str, Any]) -> Place:
            return Place(key, _names(entry.get("name") or key, *listed(entry.get("aliases"))))

        rooms, devices, entries = (
            by("areas", "area_id"),
            by("devices", "id"),
            by("entityRegistry", "entity_id"),
        )
        areas = {key: place(key, each) for key, each in rooms.items()}
        floors = {key: place(key, each) for key, each in by("floors", "floor_id").items()}
        things = {}
        for key in filter(ENTITY_ID.fullmatch, cached.states):
            state, entry = mapping(cached.states[key]), entries.get(key, {})
            attributes = mapping(state.get("attributes"))
            area = entry.get("area_id") or devices.get(entry.get("device_id"), {}).get("area_id")
            own = key.partition(".")[2].replace("_", " ")
            things[key] = Thing(
                key,
                _names(
                    attributes.get("friendly_name"), entry.get("name"), *listed(entry.get("aliases")), own
                ),
                label(attributes.get("device_class")),
                areas.get(label(area)),
                floors.get(label(rooms.get(area, {}).get("floor_id"))),
                str(state.get("state")),
                attributes,
            )
        actions = (f"{domain}.{name}" for domain, own in cached.services.items() for name in mapping(own))
        known_areas = areas if "areas" in cached.registries else None
        return cls(server, cached.is_connected, things, known_areas, frozenset(actions))

    def in_area(self, domain: str, area: str) -> list[Thing]:
        things = self.things.values()
        return [each for each in things if each.domain == domain and each.area and each.area.id == area]


def _names(*given: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(label, given))))
