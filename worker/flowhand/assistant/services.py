"""What turns and calls work with. Nothing here belongs to one request."""

from dataclasses import dataclass, field

from flowhand.changes.proposals import Proposals
from flowhand.devices.devices import Devices
from flowhand.flows.blueprints.collection import Blueprints
from flowhand.guided.loader import TaggerLoader
from flowhand.intent.planner import Planner
from flowhand.llm.models import Models
from flowhand.locales.catalogue import Locales
from flowhand.memory.memory import Memory
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.palette import LivePalette
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.tools.toolbox import Toolbox


@dataclass(frozen=True)
class Services:
    settings: Settings
    locales: Locales
    redactor: Redactor
    planner: Planner
    models: Models
    memory: Memory
    toolbox: Toolbox
    nodered: NodeRed
    proposals: Proposals
    palette: LivePalette
    tagger: TaggerLoader
    devices: Devices | None = None
    blueprints: Blueprints = field(default_factory=Blueprints)
