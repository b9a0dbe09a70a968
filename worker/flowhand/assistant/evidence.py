"""What is looked up before the model is asked, and whether it is worth asking the model for more."""

from flowhand.assistant.building_request import has_cue
from flowhand.assistant.devices import device_lookup, speaks_of_flows
from flowhand.assistant.services import Services
from flowhand.assistant.subject import Subject
from flowhand.assistant.tool_policy import ToolPolicy
from flowhand.assistant.tool_runs import ToolRuns
from flowhand.intent.plan import Plan
from flowhand.llm.reply import Call
from flowhand.memory.memory import Hit
from flowhand.protocol.ids import new_id
from flowhand.tools.built_in.devices import READ_TOPIC


async def fetch_evidence(
    services: Services, plan: Plan, subject: Subject, runs: ToolRuns, policy: ToolPolicy
) -> None:
    message, has_flow_data = runs.context.message, bool(runs.context.flow_data)
    can_read = services.nodered.configured or has_flow_data
    names = list(plan.tools)
    if not names and can_read and plan.intent in ("query", "modify_flow"):
        names = ["get-flow" if subject.flow or has_flow_data else "list-flows"]
        names += ["get-node-info"] if subject.nodes else []
    if can_read and plan.intent == "query" and subject.flow:
        names += ["diagnose-flow"] if has_cue(message, plan.locale, "building.cues.trouble") else []
    choices = policy.choices(plan, literal=runs.context.literal)
    known = dict.fromkeys(tool.name for name in names if (tool := services.toolbox.tool(name)))
    calls = [Call(new_id(), name, {}) for name in known if name in choices]
    may_look = services.devices and READ_TOPIC in choices
    if may_look and (lookup := await device_lookup(services, plan, message, policy.profile)):
        if not plan.tools and not speaks_of_flows(message, plan.locale):
            calls = [call for call in calls if call.name != "list-flows"]
        calls.append(Call(new_id(), READ_TOPIC, lookup))
    if calls:
        await runs.run(calls, policy.permits)


def still_true(recalled: list[Hit], runs: ToolRuns) -> list[Hit]:
    """Beside a device's value of now, a model would repeat the one in an answer from another day."""
    has_read = any(each.tool == READ_TOPIC for each in runs.evidence)
    return [hit for hit in recalled if not (has_read and hit.role == "assistant")]


def may_need_a_tool(services: Services, plan: Plan, message: str) -> bool:
    if services.toolbox.outside or (plan.intent == "query" and not plan.tools):
        return True
    folded = message.casefold()
    return any(cue.strip().casefold() in folded for cue in plan.locale.text("prompt.memory_cues").split(","))
