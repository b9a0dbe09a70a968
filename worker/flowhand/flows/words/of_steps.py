"""From a sketch to its words."""

from flowhand.flows.palette import Palette
from flowhand.flows.sketch.steps import Sketch
from flowhand.flows.sketch.wiring import Wiring
from flowhand.flows.words.memories import Memories
from flowhand.flows.words.notes import on_restart, throughout
from flowhand.flows.words.phrasing import Say
from flowhand.flows.words.routes import Routes
from flowhand.flows.words.telling import Telling
from flowhand.flows.words.unknowns import on_unknown
from flowhand.flows.words.words import Words


def words_of(sketch: Sketch, palette: Palette, say: Say, *, keeps_context: bool = True) -> Words:
    routes = Routes(Wiring(sketch.steps, palette))
    told = Telling(routes, Memories(routes, say), say).sentences()
    notes = [*on_unknown(routes, say), *(() if keeps_context else on_restart(sketch.steps, say))]
    does = [*told, *map(say.sentence, throughout(sketch, told, say))]
    return Words(does, notes=list(map(say.sentence, notes)))
