"""Chooses among the ways of reading a request, asks where two are close, and declines where none will do."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from flowhand.errors import Failure
from flowhand.flows.blueprints.blueprint import Blueprint
from flowhand.flows.blueprints.filling import Automation, steps_of
from flowhand.flows.sketch.numbers import UnclearNumber
from flowhand.guided.amendments import Amendment
from flowhand.guided.blanks import automations_in
from flowhand.guided.marks import MESSAGES, Marked
from flowhand.guided.parts import Parts
from flowhand.guided.questions import Answers, Question, Unfit
from flowhand.guided.roles import SEVERAL, all_roles, in_declared_order
from flowhand.guided.sense import plausibility
from flowhand.guided.setting import Setting
from flowhand.guided.tagger import Tagged

_MOST_KINDS, _LEAST_CHANCE = 4, 0.01
_DRAWS, _MOST_TRIED = 60, 60
# An operator's blueprint is more particular than the shipped ones, which fit the same request too.
_OWN = 6
# A reading that leaves a blank open counts for so much less.
_OPEN_BLANK = 0.03
# How the questions begin that ask which place is meant, or how it is reached. They leave no blank open.
_OF_SYSTEMS = ("which", "notify", "server", "type", "log")
# The user chooses if the second blueprint has this share of the first one's weight.
_CLOSE = 0.8
# Nothing is proposed with less than this weight, or this share of the weight of all readings that fit.
_LEAST_WEIGHT, _LEAST_SHARE = 0.01, 0.55
# With no good reading, this probability that no blueprint fits is enough to say so.
_LEAST_BEYOND = 0.05
# An amendment is read another way than the likeliest only if that has this share of its probability.
_LEAST_AMENDMENT = 0.05


class Declined(Failure):
    """Nothing is proposed, and the reply names the nearest blueprint."""

    def __init__(self, key: str, nearest: str, words: str = "") -> None:
        super().__init__("invalid_request", key, nearest=nearest, words=words)


@dataclass
class Reading:
    """The ways of marking a request that come to the same flow, or the same question."""

    # The likeliest of them.
    marked: Marked
    outcome: list[Automation] | Failure
    weight: float = 0


def candidates(
    tagged: Tagged, blueprints: Mapping[str, Blueprint], own: Mapping[str, float]
) -> dict[Marked, float]:
    """The likeliest first. `own` has the probabilities of blueprints that the tagger has not learned."""
    found: dict[Marked, float] = {}
    for kind, chance in own.items():
        for marked, share in tagged.as_kind(kind, None, _DRAWS).items() if chance > _LEAST_CHANCE else ():
            fitted = in_declared_order(marked, blueprints[kind])
            found[fitted] = found.get(fitted, 0) + _OWN * chance * share * plausibility(marked)
    for kind, chance in list(_as_automation(tagged).items())[:_MOST_KINDS]:
        if chance > _LEAST_CHANCE and (kind in blueprints or kind == "several"):
            roles = SEVERAL if kind == "several" else all_roles(blueprints[kind])
            ways = tagged.as_kind(kind, roles, round(_DRAWS * chance**0.5))
            found |= {marked: chance * share * plausibility(marked) for marked, share in ways.items()}
    return dict(sorted(found.items(), key=lambda each: -each[1])[:_MOST_TRIED])


def choose(
    tagged: Tagged, tried: Mapping[Marked, float], blueprints: Mapping[str, Blueprint], setting: Setting
) -> tuple[Marked, list[Automation]]:
    """Raises `Question`, `UnclearNumber` and `Declined`."""
    readings = _readings(tried, blueprints, setting)
    whole, beyond = sum(each.weight for each in readings), _as_automation(tagged)["none"]
    close = [each for each in readings[:2] if each.weight > _CLOSE * readings[0].weight]
    is_choice = len({each.marked.kind for each in close} & blueprints.keys()) == 2
    weight = sum(each.weight for each in close[: 1 + is_choice])
    if beyond > min(0.5, whole**0.5) or weight < max(_LEAST_WEIGHT, _LEAST_SHARE * whole):
        own = [
            marked.kind for marked, share in tried.items() if marked.kind not in tagged.kinds and share > 1
        ]
        nearest = next(blueprints[kind] for kind in (*own, *tagged.kinds) if kind in blueprints)
        if own or beyond <= _LEAST_BEYOND:
            raise Declined("guided.unsure", nearest.sentence(setting.locale))
        words = _out_of_reach(tagged)
        raise Declined(
            "guided.cannot.part" if words else "guided.cannot", nearest.sentence(setting.locale), words
        )
    best = readings[0]
    if is_choice:
        options = [blueprints[each.marked.kind].sentence(setting.locale) for each in close]
        answers = Answers(setting.replies, setting.quantities)
        best = close[answers.choice("blueprint", "guided.ask.blueprint", options)]
    if isinstance(best.outcome, Failure):
        raise best.outcome
    return best.marked, best.outcome


def amending(tagged: Tagged) -> list[Marked]:
    """The ways to read it as an amendment that are worth trying, the likeliest first."""
    ways = tagged.as_kind(max(("amend", "also"), key=tagged.kinds.__getitem__), None, _DRAWS)
    ordered = sorted(ways, key=ways.__getitem__, reverse=True)
    least = _LEAST_AMENDMENT * ways[ordered[0]]
    return [each for each in ordered if ways[each] * plausibility(each) > least and not tagged.unmarked(each)]


def amend(
    ways: Sequence[Marked],
    automations: Sequence[Automation],
    blueprints: Mapping[str, Blueprint],
    setting: Setting,
    known_topics: Sequence[str],
) -> tuple[Marked, list[Automation]]:
    """The first way that fits these automations. Raises `Question` and `Unfit`."""
    for marked in ways:
        with suppress(Unfit):
            changed = Amendment(Parts(marked, setting), known_topics).applied(automations)
            steps_of(changed, blueprints)
            return marked, changed
    raise Unfit


def _as_automation(tagged: Tagged) -> dict[str, float]:
    """The kinds' probabilities, given that the route has taken the message for a request for a flow."""
    kinds = {kind: chance for kind, chance in tagged.kinds.items() if kind not in ("other", "amend", "also")}
    whole = max(sum(kinds.values()), _LEAST_BEYOND)
    return {kind: chance / whole for kind, chance in kinds.items()}


def _out_of_reach(tagged: Tagged) -> str:
    """The clause that no blueprint does, where the tagger finds one."""
    (marked,) = tagged.as_kind("none")
    marks = marked.of("beyond")
    return tagged.text[marks[0].start : marks[-1].end] if marks and len(marks) < 3 else ""


def _without_wording(steps: str, marked: Marked, setting: Setting) -> str:
    """Two readings of "warn me about frost" are one, whether the warning says "frost" or a stock text."""
    warned = {at for mark in marked.marks if mark.detail == "alert" for at in mark.links}
    texts = [mark.text for mark in marked.of(*MESSAGES) if not mark.detail and warned & {*mark.links}]
    stock = [setting.locale.messages[f"guided.alert{each}"] for each in ("", ".time", ".topic")]
    for text in (*texts, *stock) if warned else ():
        steps = steps.replace(f"message={text!r}", "")
    return steps


def _tells(marked: Marked) -> bool:
    return any(mark.part in MESSAGES and not mark.links for mark in marked.marks)


def _readings(
    tried: Mapping[Marked, float], blueprints: Mapping[str, Blueprint], setting: Setting
) -> list[Reading]:
    found: dict[str, Reading] = {}
    left = sum(tried.values())
    for marked, weight in tried.items():
        if max((each.weight for each in found.values()), default=0) > 3 * left:
            break
        left -= weight
        outcome: list[Automation] | Failure
        try:
            outcome = automations_in(marked, blueprints, setting)
            key = _without_wording(repr(steps_of(outcome, blueprints)), marked, setting)
        except (Question, UnclearNumber) as question:
            outcome, (key, _, words) = question, getattr(question, "name", "").partition(" ")
            # A device that is named in words is no sign of a wrong reading, nor is a bare "tell me".
            is_device = (key in ("source", "target") and words) or (key == "target" and _tells(marked))
            weight *= 1 if not key or is_device or key in _OF_SYSTEMS else _OPEN_BLANK
        except (Unfit, Failure):
            continue
        found.setdefault(key, Reading(marked, outcome)).weight += weight
    return sorted(found.values(), key=lambda each: -each.weight)
