"""Finds what is wrong with a flow without running it, since Node-RED deploys anything."""

from collections.abc import Sequence

from flowhand.flows.export import Node
from flowhand.flows.findings import Finding
from flowhand.flows.palette import Palette

__all__ = ["Finding", "check", "check_change"]


def check(
    nodes: Sequence[Node], palette: Palette, *, deployed: Sequence[Node] | None = None
) -> list[Finding]:
    """The findings about `nodes`, errors first. It blocks, so keep it off the event loop.

    Without `deployed` they are an export, whose loose ends an import may yet tie up. With it they are about
    to run beside those flows, so whatever would fail at start or stay silent is an error.
    """
    # Loaded here, since a worker that only chats needs none of them.
    from flowhand.flows.check import (
        code,
        configs,
        link_names,
        loops,
        properties,
        risks,
        structure,
        switches,
        topics,
        wiring,
    )
    from flowhand.flows.check.survey import Survey

    survey = Survey(nodes, palette, deployed)
    for rules in (structure, wiring, link_names, configs, code, properties, switches, topics, loops, risks):
        rules.check(survey)
    return sorted(survey.findings.values(), key=lambda finding: finding.severity != "error")


def check_change(
    before: Sequence[Node], after: Sequence[Node], palette: Palette
) -> tuple[list[Finding], list[Finding]]:
    """Of two whole configurations: the findings that the change adds, and those that were there already."""
    from flowhand.flows.check import configs

    known = {_identity(finding) for finding in check(before, palette, deployed=())}
    findings = [*check(after, palette, deployed=()), *configs.second_connections(before, after)]
    return (
        [finding for finding in findings if _identity(finding) not in known],
        [finding for finding in findings if _identity(finding) in known],
    )


def _identity(finding: Finding) -> tuple[object, ...]:
    """A fault stays the same one when its line moves or a node is renamed."""
    values = (value for name, value in finding.values.items() if name not in ("line", "at", "other"))
    return finding.severity, finding.key, finding.node_id, *values
