"""A blueprint with its example blanks, as a flow that needs only stock nodes and a broker on localhost."""

from flowhand.errors import Failure
from flowhand.flows.adopt import adopt
from flowhand.flows.blueprints.blueprint import BadBlueprint, Blueprint
from flowhand.flows.blueprints.filled import Filled, filled
from flowhand.flows.blueprints.filling import spliced
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph
from flowhand.flows.palette import Palette, stock_palette
from flowhand.flows.sketch.compiler import compile_sketch
from flowhand.flows.sketch.steps import Place, Sketch
from flowhand.locales.catalogue import Locales

# For an example that goes by the sun.
GREENWICH = Place(latitude=51.48, longitude=0)


def example_of(blueprint: Blueprint) -> Filled:
    """Raises `BadBlueprint` unless the example's blanks fit the steps."""
    try:
        spliced([example := filled(blueprint, blueprint.example)])
    except Failure as failure:
        raise BadBlueprint(f"example: {Locales().english.problem(failure).message}") from None
    return example


def flow_of(
    automation: Filled, zone: str = "", place: Place = GREENWICH, palette: Palette | None = None
) -> list[Node]:
    """A tab that the editor can import. Raises `Failure`."""
    blueprint, palette = automation.blueprint, palette or stock_palette()
    label = blueprint.template or blueprint.english_title
    sketch = Sketch(label=label, steps=spliced([automation])[0], broker="localhost", zone=zone, place=place)
    tab, *nodes = adopt(compile_sketch(sketch, Graph([]), palette), label, [], palette).nodes
    return [tab | {"info": blueprint.english_sentence}, *nodes]
