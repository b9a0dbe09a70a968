"""What a request says of one source or target that may be on another system than MQTT."""

import re
from dataclasses import dataclass

from flowhand.flows.connectors.notify_ways import Ways
from flowhand.flows.graph import Graph
from flowhand.flows.palette import Palette
from flowhand.guided.quantities import Quantities
from flowhand.guided.questions import Answers
from flowhand.locales.locale import Locale

# Where a host is expected, any name will do for one.
ANY_HOST = re.compile(r"(?a)[\w.-]+(:\d{1,5})?")


@dataclass(frozen=True)
class Said:
    # `source` or `target`.
    part: str
    # The words that name it, such as "holding register 40101" or "gauge". None for a bare "tell me".
    text: str
    # Each thing more that is said of it, such as "192.168.1.50", "float" or "0 to 100".
    about: tuple[str, ...]
    # The words for the request's other sources and targets. The first is what it shows, logs or controls.
    others: tuple[str, ...]
    request: str
    locale: Locale
    quantities: Quantities
    # For asking what is missing.
    answers: Answers
    deployed: Graph
    palette: Palette
    ways: Ways
    # Whether the words mean a known MQTT topic, or something that the request switches.
    is_device: bool
    # Whether they fit an entity of Home Assistant.
    is_entity: bool
