"""Which tools a turn may use. What is particular to a built-in tool is in its declaration."""

from collections.abc import Iterable

from flowhand.devices.devices import Devices
from flowhand.intent.plan import Plan
from flowhand.llm.profiles import Profile
from flowhand.locales.locale import Locale
from flowhand.tools.built_in import declarations
from flowhand.tools.tool import Tool
from flowhand.tools.toolbox import Toolbox

BUILDING_TOOLS = ("use-blueprint", "build-flow", "create-flow", "update-flow", "delete-flow", "validate-flow")


class ToolPolicy:
    """A profile's limits. They bind a tool that a user names just as one that a model picks."""

    def __init__(
        self, profile: Profile, locale: Locale, toolbox: Toolbox, devices: Devices | None = None
    ) -> None:
        self.profile = profile
        self._locale = locale
        self._toolbox = toolbox
        self._declared = declarations()
        self._has_filter = {"read": devices and devices.read, "write": devices and devices.write}
        own = self._known(name for key in profile.scenarios for name in self._of(key))
        self._of_its_scenarios = {tool.name for tool in own} | set(self._with_proposals(own))
        self._of_its_scenarios |= {name for name, each in self._declared.items() if each.offered == "always"}

    def permits(self, name: str) -> bool:
        """A profile that lists scenarios has only their tools. The toolbox refuses unknown ones."""
        if not self.profile.tools:
            return False
        if not (tool := self._toolbox.tool(name)):
            return not self.profile.visitor
        declared = self._declared.get(tool.name)
        if self.profile.visitor and not (declared and declared.for_visitors):
            return False
        if declared and declared.uses_memory and not self.profile.memory:
            return False
        return not self.profile.scenarios or tool.name in self._of_its_scenarios

    def offered(self, plan: Plan, *, literal: bool, can_read_flows: bool) -> list[str]:
        """For a model with native tool calls. Where there are flows, any intent keeps their tools."""
        occasions = ("always", "with_flows") if can_read_flows else ("always",)
        more = (name for name, each in self._declared.items() if each.offered in occasions)
        tools = self._usable(plan, more, literal)
        names = [tool.name for tool in tools]
        return names + [
            name for name in self._with_proposals(tools) if name not in names and self.permits(name)
        ]

    def choices(self, plan: Plan, *, literal: bool) -> list[str]:
        """The short list that a small model chooses from."""
        return [tool.name for tool in self._usable(plan, (), literal)]

    def _usable(self, plan: Plan, more: Iterable[str], literal: bool) -> list[Tool]:
        """An unknown scenario is plain chat. A literal message is data, which must change nothing."""
        if plan.scenario not in self._locale.scenarios:
            return []
        fitting = (
            name for name, each in self._declared.items() if plan.intent in each.intents or each.device_filter
        )
        tools = self._known([*self._of(plan.scenario), *plan.tools, *fitting, *more, *self._toolbox.outside])
        return [
            tool
            for tool in tools
            if self.permits(tool.name)
            and not self._lacks_filter(tool)
            and (tool.effect == "reads" or not literal)
        ]

    def _lacks_filter(self, tool: Tool) -> bool:
        declared = self._declared.get(tool.name)
        return bool(declared and declared.device_filter and not self._has_filter[declared.device_filter])

    def _with_proposals(self, tools: list[Tool]) -> list[str]:
        if not any(tool.effect == "proposes" for tool in tools):
            return []
        return [name for name, each in self._declared.items() if each.offered == "with_proposals"]

    def _of(self, key: str) -> list[str]:
        if not (scenario := self._locale.scenarios.get(key)):
            return []
        return [*scenario.tools, *(name for name, each in self._declared.items() if key in each.scenarios)]

    def _known(self, names: Iterable[str]) -> list[Tool]:
        return list({tool.name: tool for name in names if (tool := self._toolbox.tool(name))}.values())
