"""Which tools a turn may use."""

from collections.abc import Iterable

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
_FOR_FLOWS = (*_FOR_INTENT["create_flow"], "diagnose-flow")
_CHANGING = (*BUILDING_TOOLS[:4], PUBLISH_TOPIC, "set_user_preference", "remember")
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

    def offered(self, plan: Plan, *, literal: bool, can_read_flows: bool) -> list[str]:
        """For a model with native tool calls. Where there are flows, any intent keeps their tools."""
        for_flows = _FOR_FLOWS if can_read_flows and not literal else ()
        return self._usable(plan, for_flows, literal)

    def choices(self, plan: Plan, *, literal: bool) -> list[str]:
        """The short list that a small model chooses from."""
        return self._usable(plan, (), literal)

    def _usable(self, plan: Plan, more: Iterable[str], literal: bool) -> list[str]:
        """An unknown scenario is plain chat."""
        if plan.scenario not in self._locale.scenarios:
            return []
        names = [*self._of(plan.scenario), *plan.tools, *_FOR_INTENT[plan.intent], *more]
        # Whatever the scenario, but only with a filter.
        devices = self._devices
        usable = {READ_TOPIC: devices and devices.read, PUBLISH_TOPIC: devices and devices.write}
        return [
            name
            for name in self._known([*names, *usable, *(() if literal else self._toolbox.outside)])
            if usable.get(name, True) and self.permits(name) and not (literal and name in _CHANGING)
        ]

    def _of(self, key: str) -> list[str]:
        scenario = self._locale.scenarios.get(key)
        return [*scenario.tools, *_FOR_SCENARIO.get(key, ())] if scenario else []

    def _known(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(tool.name for name in names if (tool := self._toolbox.tool(name))))
