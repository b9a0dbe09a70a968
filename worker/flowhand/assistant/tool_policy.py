"""Which tools a turn may use, and which are run before the model is asked."""

from collections.abc import Iterable

from flowhand.assistant.building_request import has_cue
from flowhand.assistant.subject import Subject
from flowhand.devices.devices import Devices
from flowhand.intent.plan import Plan
from flowhand.llm.profiles import Profile
from flowhand.locales.locale import Locale
from flowhand.protocol.events import Intent
from flowhand.tools.devices import PUBLISH_TOPIC, READ_TOPIC
from flowhand.tools.toolbox import Toolbox

MEMORY_TOOLS = ("search_memory", "get_user_preferences", "set_user_preference", "remember")
BUILDING_TOOLS = ("build-flow", "create-flow", "update-flow", "delete-flow", "validate-flow")

_READING = ("get-flow", "get-node-info", "list-flows", "search-flows", "list-node-types")
_FOR_INTENT: dict[Intent, tuple[str, ...]] = {
    "create_flow": (*_READING, "get_flow_templates", *BUILDING_TOOLS),
    "modify_flow": (*_READING, "diagnose-flow", *BUILDING_TOOLS),
    "query": (*_READING, "get-settings", "get-diagnostics", "diagnose-flow"),
    "chat": (),
}
# Whatever the intent, since one that was misjudged would leave the model unable to build.
_FOR_SCENARIO = {
    "development": ("diagnose-flow", *BUILDING_TOOLS, READ_TOPIC),
    "integration": (READ_TOPIC, PUBLISH_TOPIC),
    "management": (READ_TOPIC,),
}


class ToolPolicy:
    """A profile's limits. They bind a tool that a user names just as one that a model picks."""

    def __init__(
        self, profile: Profile, locale: Locale, toolbox: Toolbox, devices: Devices | None = None
    ) -> None:
        self.profile = profile
        self._devices = devices
        self._locale = locale
        self._toolbox = toolbox

    def permits(self, name: str) -> bool:
        """A profile that lists scenarios has only their tools. The toolbox refuses unknown ones."""
        if not self.profile.tools:
            return False
        if not (tool := self._toolbox.tool(name)):
            return not self.profile.visitor
        if self.profile.visitor and tool.name != READ_TOPIC:
            return False
        if tool.name in MEMORY_TOOLS and not self.profile.memory:
            return False
        scenarios = self.profile.scenarios
        return not scenarios or any(tool.name in self._known(self._of(key)) for key in scenarios)

    def offered(self, plan: Plan) -> list[str]:
        """An unknown scenario is plain chat."""
        if plan.scenario not in self._locale.scenarios:
            return []
        names = [*self._of(plan.scenario), *plan.tools, *_FOR_INTENT[plan.intent], *self._toolbox.outside]
        # Whatever the scenario, but only with a filter. A message that is data orders no command.
        devices = self._devices
        usable = {
            READ_TOPIC: devices and devices.read,
            PUBLISH_TOPIC: devices and devices.write and plan.stage != "literal",
        }
        return [
            name for name in self._known([*names, *usable]) if usable.get(name, True) and self.permits(name)
        ]

    def first(
        self, plan: Plan, subject: Subject, message: str, *, can_read: bool, has_flow_data: bool
    ) -> list[str]:
        """What the keywords ask for, or else what the intent needs to be seen."""
        names = list(plan.tools)
        if not names and can_read and plan.intent in ("query", "modify_flow"):
            names = ["get-flow" if subject.flow or has_flow_data else "list-flows"]
            names += ["get-node-info"] if subject.nodes else []
        if can_read and plan.intent == "query" and subject.flow:
            names += ["diagnose-flow"] if has_cue(message, self._locale, "building.cues.trouble") else []
        offered = self.offered(plan) if names else []
        return [name for name in self._known(names) if name in offered]

    def _of(self, key: str) -> list[str]:
        scenario = self._locale.scenarios.get(key)
        return [*scenario.tools, *_FOR_SCENARIO.get(key, ())] if scenario else []

    def _known(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(tool.name for name in names if (tool := self._toolbox.tool(name))))
