"""What is known beside a request's own words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from flowhand.flows.connectors.notify_ways import Ways
from flowhand.flows.graph import Graph
from flowhand.flows.palette import Palette
from flowhand.guided.quantities import Quantities
from flowhand.locales.locale import Locale


@dataclass(frozen=True)
class Device:
    """What a few words, or a topic, are known to mean here."""

    # Or a connector's address.
    topic: str = ""
    # The fields of its JSON payload. With one, that is the one meant.
    fields: tuple[str, ...] = ()
    # What to publish, by its meaning, such as "on".
    payloads: Mapping[str, Any] = field(default_factory=dict)
    # The test that the words hold by themselves, as "nobody is home" does.
    test: Mapping[str, Any] = field(default_factory=dict)
    # Where the words fit several equally: each topic, with a line by which the user can choose it.
    choices: Mapping[str, str] = field(default_factory=dict)


# By a mark's part, `source` or `target`, and its text.
KnownDevices = Mapping[tuple[str, str], Device]


@dataclass(frozen=True)
class Setting:
    locale: Locale
    quantities: Quantities
    replies: dict[str, str]
    devices: KnownDevices
    deployed: Graph
    palette: Palette
    ways: Ways = field(default_factory=Ways)
