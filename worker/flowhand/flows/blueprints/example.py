"""A blueprint with its example blanks, as a flow that needs only stock nodes and a broker on localhost."""

from flowhand.errors import Failure
from flowhand.flows.adopt import adopt
from flowhand.flows.blueprints.blueprint import BadBlueprint, Blueprint
from flowhand.flows.blueprints.filled import Filled, filled
from flowhand.flows.blueprints.filling import spliced
from flowhand.flows.blueprints.scenario import Scenario
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph
from flowhand.flows.palette import Palette, stock_palette
from flowhand.flows.sketch.compiler import compile_sketch
from flowhand.flows.sketch.steps import Place, Sketch
from flowhand.locales.catalogue import Locales

# For an example that goes by the sun.
GREENWICH = Place(latitude=51.48, longitude=0)


def example_of(blueprint: Blueprint, scenario: Scenario | None = None) -> Filled:
    """With what the scenario needs, and without what it cannot have. Raises `BadBlueprint`."""
    blanks = blueprint.example
    if scenario:
        flags = {name for name, blank in blueprint.blanks.items() if blank.type == "flag"}
        kept = {name: value for name, value in blanks.items() if name not in scenario.without}
        blanks = kept | {name: True for name in scenario.given if name in flags} | scenario.example
    try:
        spliced([example := filled(blueprint, blanks)])
    except Failure as failure:
        place = f'scenario "{scenario.name}"' if scenario else "example"
        raise BadBlueprint(f"{place}: {Locales().english.problem(failure).message}") from None
    return example


def examples_of(blueprint: Blueprint) -> list[tuple[Filled, list[Scenario]]]:
    """Each set of blanks that its scenarios need, with those scenarios."""
    groups: dict[str, tuple[Filled, list[Scenario]]] = {}
    for scenario in blueprint.scenarios:
        example = example_of(blueprint, scenario)
        groups.setdefault(repr(example.values), (example, []))[1].append(scenario)
    return list(groups.values())


def flow_of(
    automation: Filled, zone: str = "", place: Place = GREENWICH, palette: Palette | None = None
) -> list[Node]:
    """A tab that the editor can import. Raises `Failure`."""
    blueprint, palette = automation.blueprint, palette or stock_palette()
    label = blueprint.template or blueprint.english_title
    sketch = Sketch(label=label, steps=spliced([automation])[0], broker="localhost", zone=zone, place=place)
    tab, *nodes = adopt(compile_sketch(sketch, Graph([]), palette), label, [], palette).nodes
    return [tab | {"info": blueprint.english_sentence}, *nodes]
