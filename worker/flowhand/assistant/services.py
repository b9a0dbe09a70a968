"""What turns and calls work with. Nothing here belongs to one request."""

from dataclasses import dataclass

from flowhand.guided.loader import TaggerLoader
from flowhand.intent.planner import Planner
from flowhand.llm.models import Models
from flowhand.locales.catalogue import Locales
from flowhand.tools.declaration import Resources
from flowhand.tools.toolbox import Toolbox


@dataclass(frozen=True)
class Services(Resources):
    """All that tools have, and what only turns and calls may use."""

    locales: Locales
    planner: Planner
    models: Models
    toolbox: Toolbox
    tagger: TaggerLoader
