"""How often the tagger reads a sample request that it has not learned as its writer marked it."""

import argparse
from collections import Counter
from pathlib import Path

from flowhand.errors import Failure
from flowhand.flows.blueprints.collection import Blueprints
from flowhand.flows.blueprints.filling import steps_of
from flowhand.flows.graph import Graph
from flowhand.flows.palette import stock_palette
from flowhand.flows.sketch.numbers import SaidNumbers
from flowhand.guided.blanks import automations_in
from flowhand.guided.choosing import Declined, candidates, choose
from flowhand.guided.network import SHIPPED
from flowhand.guided.quantities import Quantities
from flowhand.guided.questions import Question, Unfit
from flowhand.guided.samples import shipped_samples
from flowhand.guided.setting import Setting
from flowhand.guided.tagger import Tagger
from flowhand.locales.catalogue import Locales
from flowhand.settings import Settings

LOCALES, BLUEPRINTS = Locales(), Blueprints()


def setting_for(sample):
    locale = LOCALES.get(sample.language)
    said = SaidNumbers([sample.text], locale.text("building.decimal_mark"))
    return Setting(locale, Quantities(LOCALES, locale, said), {}, {}, Graph([]), stock_palette())


def outcome(read):
    """Automations, or the key of what the user is told."""
    try:
        return read()
    except Declined as declined:
        return declined.key.removesuffix(".part")
    except Question as question:
        return f"asks {question.name.split()[0]}"
    except (Unfit, Failure) as error:
        return f"unfit {getattr(error, 'values', '')}"


def as_marked(sample):
    def read():
        steps_of(automations := automations_in(sample, BLUEPRINTS, setting_for(sample)), BLUEPRINTS)
        return automations

    return "guided.cannot" if sample.kind == "none" else outcome(read)


def as_tagged(tagged, sample):
    tried = candidates(tagged, BLUEPRINTS, {})
    return outcome(lambda: choose(tagged, tried, BLUEPRINTS, setting_for(sample))[1])


def verdict(wanted, found):
    if isinstance(found, str):
        return "right" if found == wanted else "declined" if found == "guided.cannot" else "asked"
    is_same = not isinstance(wanted, str) and steps_of(found, BLUEPRINTS) == steps_of(wanted, BLUEPRINTS)
    return "right" if is_same else "other"


def measure(tagger, samples, show=False):
    counts = Counter()
    for sample in samples:
        kinds = list((tagged := tagger.read(sample.text)).kinds)
        counts.update(
            {"samples": 1, "first": kinds[0] == sample.kind, "first three": sample.kind in kinds[:3]}
        )
        if sample.kind in (*BLUEPRINTS, "several", "none"):
            wanted, found = as_marked(sample), as_tagged(tagged, sample)
            counts.update(["requests", said := verdict(wanted, found)])
            if show and said != "right":
                print(f"{said}: {sample.text}\n  marked {wanted}\n  tagged {found}")
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path, nargs="?", default=SHIPPED)
    parser.add_argument("--show", action="store_true", help="print what differs")
    arguments = parser.parse_args()
    print(
        dict(measure(Tagger(Settings().cache_dir, arguments.weights), shipped_samples()[1], arguments.show))
    )
