"""For `flowhand check`: reads a blueprint's file, checks its flow and plays its scenarios."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from flowhand.changes.rehearsal.playing import Played, Runner, play
from flowhand.changes.rehearsal.scratch import NotRehearsed
from flowhand.changes.rehearsal.timeline_showing import TimelineShowing
from flowhand.errors import Failure
from flowhand.flows.blueprints.blueprint import BadBlueprint
from flowhand.flows.blueprints.collection import Blueprints
from flowhand.flows.blueprints.example import example_of, examples_of, flow_of
from flowhand.flows.blueprints.scenario import Scenario
from flowhand.flows.check import check
from flowhand.flows.palette import Palette
from flowhand.locales.locale import Locale
from flowhand.redaction import Redactor


async def check_file(
    path: Path, runner: Runner, palette: Palette, locale: Locale
) -> tuple[int, list[dict[str, str]]]:
    """How many scenarios passed, and the findings. Raises `NotRehearsed`."""
    passed, findings = 0, []
    try:
        blueprint = Blueprints().read(path)
        for finding in check(flow_of(example_of(blueprint), palette=palette), palette):
            findings.append({key: finding.render(locale)[key] for key in ("severity", "code", "message")})
        for example, scenarios in examples_of(blueprint):
            tab, played = await play(runner, example, only=scenarios, palette=palette)
            faults = list(_faults(scenarios, played, TimelineShowing(tab, Redactor(), locale), locale))
            findings += [_error("scenario", f'"{name}": {fault}') for name, fault in faults]
            passed += len({each.name for each in scenarios} - {name for name, _ in faults})
    except NotRehearsed:
        raise
    except (BadBlueprint, Failure) as error:
        findings.append(
            _error(
                "bad_blueprint", locale.problem(error).message if isinstance(error, Failure) else str(error)
            )
        )
    return passed, findings


def _faults(
    scenarios: Sequence[Scenario], played: Sequence[Played], showing: TimelineShowing, locale: Locale
) -> Iterator[tuple[str, str]]:
    yield from ((each.timeline.name, fault) for each in played for fault in showing.faults(each))
    whole = {each.timeline.name for each in played if each.timeline.is_whole and each.is_finished}
    yield from (
        (each.name, locale.text("blueprints.unplayed")) for each in scenarios if each.name not in whole
    )


def _error(code: str, message: str) -> dict[str, str]:
    return {"severity": "error", "code": code, "message": message}
