"""Which tools a turn may use. What is particular to a built-in tool is in its declaration."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from flowhand.devices.devices import Devices
from flowhand.intent.plan import Plan
from flowhand.llm.profiles import Profile
from flowhand.locales.locale import Locale
from flowhand.protocol.events import Intent
from flowhand.tools.built_in import declarations
from flowhand.tools.tool import Tool
from flowhand.tools.toolbox import Toolbox

BUILDING_TOOLS = ("use-blueprint", "build-flow", "create-flow", "update-flow", "delete-flow", "validate-flow")

Names = tuple[str, ...]


@dataclass(frozen=True)
class ToolPolicy:
    """A profile's limits. They bind a tool that a user names just as one that a model picks."""

    profile: Profile
    locale: Locale
    toolbox: Toolbox
    devices: Devices | None = None

    def permits(self, name: str) -> bool:
        """A profile that lists scenarios has only their tools. The toolbox refuses unknown ones."""
        if not self.profile.tools:
            return False
        if not (tool := self.toolbox.tool(name)):
            return not self.profile.visitor
        declared = declarations().get(tool.name)
        if self.profile.visitor and not (declared and declared.for_visitors):
            return False
        if declared and declared.uses_memory and not self.profile.memory:
            return False
        return not self.profile.scenarios or tool.name in self._of_its_scenarios

    def offered(self, plan: Plan, *, literal: bool, can_read_flows: bool) -> list[str]:
        """For a model with native tool calls. Where there are flows, any intent keeps their tools."""
        tools = self._fitting(plan, ("always", "with_flows") if can_read_flows else ("always",), literal)
        names = [tool.name for tool in tools]
        return names + [name for name in _with_proposals(tools) if name not in names and self.permits(name)]

    def choices(self, plan: Plan, *, literal: bool) -> list[str]:
        """The short list that a small model chooses from."""
        return [tool.name for tool in self._fitting(plan, (), literal)]

    @cached_property
    def _of_its_scenarios(self) -> set[str]:
        own = self._known(name for key in self.profile.scenarios for name in self._of(key))
        always = (name for name, each in declarations().items() if each.offered == "always")
        return {*(tool.name for tool in own), *_with_proposals(own), *always}

    def _fitting(self, plan: Plan, occasions: Names, literal: bool) -> list[Tool]:
        return self._usable(plan.scenario, plan.intent, plan.tools, occasions, literal, self.toolbox.revision)

    @lru_cache(256)  # noqa: B019  Policies are values, so turns with equal ones share the answer.
    def _usable(
        self, scenario: str, intent: Intent, named: Names, occasions: Names, literal: bool, _revision: int
    ) -> list[Tool]:
        """An unknown scenario is plain chat. A literal message is data, which must change nothing."""
        if scenario not in self.locale.scenarios:
            return []
        declared = declarations().items()
        fitting = (name for name, each in declared if intent in each.intents or each.device_filter)
        more = (name for name, each in declared if each.offered in occasions)
        tools = self._known([*self._of(scenario), *named, *fitting, *more, *self.toolbox.outside])
        return [
            tool
            for tool in tools
            if self.permits(tool.name)
            and not self._lacks_filter(tool)
            and (tool.effect == "reads" or not literal)
        ]

    def _lacks_filter(self, tool: Tool) -> bool:
        needed = declared.device_filter if (declared := declarations().get(tool.name)) else None
        sides = (self.devices, self.devices.home) if self.devices else ()
        return bool(needed and not any(getattr(side, needed) for side in sides))

    def _of(self, key: str) -> list[str]:
        if not (scenario := self.locale.scenarios.get(key)):
            return []
        return [*scenario.tools, *(name for name, each in declarations().items() if key in each.scenarios)]

    def _known(self, names: Iterable[str]) -> list[Tool]:
        return list({tool.name: tool for name in names if (tool := self.toolbox.tool(name))}.values())


def _with_proposals(tools: list[Tool]) -> list[str]:
    if not any(tool.effect == "proposes" for tool in tools):
        return []
    return [name for name, each in declarations().items() if each.offered == "with_proposals"]
