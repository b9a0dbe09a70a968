"""Runs the test sentences of home-assistant/intents through routing and matching, with no language model.

    python -m tests.benchmarks.home_intents <a checkout of home-assistant/intents> [--show] [en de ...]

That data is CC BY 4.0, by Home Assistant's contributors, and is read where it lies.
"""

import argparse
import asyncio
import contextlib
from collections import Counter
from pathlib import Path

import yaml

from flowhand.devices.devices import Devices
from flowhand.devices.home_assistant.home import Home
from flowhand.devices.home_assistant.house import House
from flowhand.devices.home_assistant.naming import find
from flowhand.flows.connectors.entity_actions import DOMAINS
from flowhand.intent.device_words import entity_order
from flowhand.intent.planner import Planner
from flowhand.intent.router import Router
from flowhand.intent.routes import Answer, OrderDevice
from flowhand.llm.embeddings import Embedder
from flowhand.locales.catalogue import Locales
from flowhand.memory.history import State
from flowhand.nodered.home_assistant import Cached
from flowhand.protocol.requests import ChatRequest
from flowhand.redaction import Redactor
from flowhand.settings import Settings

INTENTS = ("HassTurnOn", "HassTurnOff", "HassGetState")
ON = ("turn_on", "open_cover", "open_valve", "lock", "press", "start")
OUTCOMES = ("right", "among others", "a part", "asks", "none", "wrong")


class FixedHome(Home):
    fixed = None

    async def named(self):
        return self.fixed


def house_of(fixtures):
    """As Node-RED would have it."""
    areas = [{"area_id": each.get("id", each["name"])} | each for each in fixtures.get("areas", ())]
    floors = [{"floor_id": each.get("id", each["name"])} | each for each in fixtures.get("floors", ())]
    states, entries = {}, []
    for at, each in enumerate(fixtures.get("entities", ())):
        key = each.get("id") or f"{each['domain']}.e{at}"
        key = key if key.isascii() and key.islower() else f"{key.partition('.')[0]}.e{at}"
        states[key] = {
            "state": "on",
            "attributes": each.get("attributes", {}) | {"friendly_name": each["name"]},
        }
        entries.append({"entity_id": key, "area_id": each.get("area")})
    registries = {"areas": [each | {"floor_id": each.get("floor")} for each in areas], "floors": floors}
    return House.of("server", Cached(True, states, {}, registries | {"entityRegistry": entries}))


def cases(folder):
    """Each sentence with its intent, slots and house. The newer files bring fixtures of their own."""
    shared = yaml.safe_load((folder / "_fixtures.yaml").read_text())
    for path in sorted(folder.rglob("*.yaml")):
        if not (
            intent := next(
                (each for each in INTENTS if each in (path.parent.name, path.stem.split("_")[-1])), ""
            )
        ):
            continue
        file = yaml.safe_load(path.read_text())
        own = {name: file.get(name, []) + shared.get(name, []) for name in ("areas", "floors")}
        house = house_of(shared | own | file if "entities" in file else shared)
        for test in file["tests"]:
            slots = test.get("slots") or test.get("intent", {}).get("slots") or {}
            context = test.get("intent", {}).get("context") or {}
            for sentence in test["sentences"]:
                yield sentence, intent, slots, context, house


def meant(slots, house):
    def fits(slot, values):
        wanted = slots.get(slot)
        wanted = wanted if isinstance(wanted, list) else [wanted]
        return slot not in slots or {str(each).casefold() for each in wanted} & {*map(str.casefold, values)}

    return {
        thing.id
        for thing in house.things.values()
        if (slots.get("name") == "all" or fits("name", thing.names[:1]))
        and fits("domain", [thing.domain])
        and fits("device_class", [thing.device_class])
        and fits("area", [thing.area.id, *thing.area.names] if thing.area else [])
        and fits("floor", [thing.floor.id, *thing.floor.names] if thing.floor else [])
    }


async def outcome(sentence, intent, wanted, language, router, home):
    """An order is right if it has exactly these entities and the right direction."""
    route = await router.route(ChatRequest(message=sentence, language=language), sentence, State())
    locale = route.plan.locale
    if isinstance(route, OrderDevice):
        order = await entity_order(route.order, locale, home)
        reached = {each.id for each in order.found.things}
        if not order.found.is_sure:
            return "asks" if reached else "none", reached
        services = {DOMAINS[each.domain].for_message(order.message)[0] for each in order.found.things}
        is_right_way = intent != "HassGetState" and all(
            (each in ON) == (intent == "HassTurnOn") for each in services
        )
        # Some tests of covers leave out the class that their sentences name, and so expect too many.
        kind = "right" if reached == wanted else "a part" if reached < wanted else "wrong"
        return kind if is_right_way else "wrong", reached | services
    if intent != "HassGetState" or not isinstance(route, Answer) or not route.lookups.devices:
        return "none", {type(route).__name__}
    found = find(route.lookups.devices["query"], home.fixed, home.lexicon(locale), is_asked=True)
    if not (reached := {each.id for each in found.things}):
        return "none", reached
    if reached >= wanted:
        return "right" if reached == wanted else "among others", reached
    return "a part" if reached < wanted else "wrong", reached


async def main(folder, languages, show):
    settings, locales, redactor = Settings(), Locales(), Redactor()
    home = FixedHome(None, locales, ["ha://#"], ["ha://#"])
    store = argparse.Namespace(keys=None, redis=None)  # Only topics are kept there.
    async with contextlib.aclosing(Embedder(settings)) as embedder:
        await embedder.load()
        await (planner := Planner(locales, embedder)).prepare()
        router = Router(planner, Devices(settings, store, redactor, home), redactor)
        for language in languages:
            counts, apart = {"switching": Counter(), "asking": Counter()}, Counter()
            for sentence, intent, slots, context, home.fixed in cases(folder / "tests" / language):
                wanted = meant(slots, home.fixed)
                kind, reached = await outcome(sentence, intent, wanted, language, router, home)
                # A voice satellite knows its room, and a chat does not.
                is_by_room = "area" in context or "__context_area__" in str(slots)
                if is_by_room or not wanted:
                    reason = "needs the speaker's room" if is_by_room else "has no entity in the fixtures"
                    apart[f"{reason}, {'reaches some' if kind not in ('asks', 'none') else kind}"] += 1
                    kind = f"({kind})"
                else:
                    counts["asking" if intent == "HassGetState" else "switching"][kind] += 1
                if show and kind not in ("right", "(none)", "(asks)"):
                    print(f"  {kind}: {sentence} -> {sorted(reached)[:4]}, not {sorted(wanted)[:4]}")
            for task, count in counts.items():
                shares = (f"{name} {count[name]} ({count[name] / count.total():.1%})" for name in OUTCOMES)
                print(f"{language} {task}, {count.total()} sentences: {', '.join(shares)}")
            print(f"{language} set apart: {dict(apart)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("languages", nargs="*", default=["en", "de"])
    parser.add_argument("--show", action="store_true", help="list the sentences that are not right")
    given = parser.parse_intermixed_args()
    asyncio.run(main(given.folder, given.languages, given.show))
