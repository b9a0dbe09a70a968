"""Values for the `{{name}}` in a scenario's prompt."""

import contextlib
from datetime import datetime
from typing import Any

from flowhand.assistant.prompt import as_text, describe_flow, describe_nodes
from flowhand.assistant.services import Services
from flowhand.assistant.subject import Subject
from flowhand.errors import Failure
from flowhand.intent.plan import Plan
from flowhand.locales.locale import PLACEHOLDER


async def placeholder_values(
    plan: Plan, subject: Subject, given: dict[str, Any], services: Services
) -> dict[str, str]:
    """Only those that the prompt uses are worked out. The request's own values win."""
    scenario = plan.locale.scenarios.get(plan.scenario)
    if not scenario or "{{" not in scenario.system_prompt:
        return {}
    names, redactor, nodered = (
        set(PLACEHOLDER.findall(scenario.system_prompt)),
        services.redactor,
        services.nodered,
    )
    values = {
        "lang": plan.answer_language or plan.locale.tag,
        "selectedFlow": describe_flow(subject, redactor),
        "selectedNodes": describe_nodes(subject, redactor),
        "currentTime": datetime.now().astimezone().isoformat(timespec="minutes"),
        "mcpTools": ", ".join(services.toolbox.outside) or "-",
        "nodeRedVersion": "?",
        "nodeVersion": "?",
    }
    with contextlib.suppress(Failure):  # A prompt can do without a version.
        if "nodeRedVersion" in names - given.keys():
            values["nodeRedVersion"] = str((await nodered.settings()).get("version", "?"))
        if "nodeVersion" in names - given.keys():
            values["nodeVersion"] = str((await nodered.diagnostics()).get("nodejs", {}).get("version", "?"))
    # Masked with their names, since a name such as `password` is what gives a secret away.
    masked = redactor.json({name: given[name] for name in names & given.keys()})
    return values | {name: as_text(value, redactor) for name, value in masked.items()}
