"""Names a connector's source in the stock text of "tell me", where `{{topic}}` would show its address."""

import re
from collections.abc import Callable, Sequence
from copy import deepcopy

from flowhand.devices.home_assistant.house import House
from flowhand.flows.blueprints.filling import Automation
from flowhand.flows.connectors.address import address_in
from flowhand.flows.words.phrasing import Say, plain
from flowhand.guided.values import values_in
from flowhand.locales.locale import Locale

_TOPIC = "{{topic}}"


class Alerts:
    def __init__(self, locale: Locale, say: Say, house: House | None) -> None:
        self._say, self._house = say, house
        self._stock = [locale.messages[f"guided.alert{each}"] for each in ("", ".topic", ".over")]

    def named(self, automations: Sequence[Automation]) -> list[Automation]:
        return self._reworded(automations, lambda stock, named: (stock, named))

    def unnamed(self, automations: Sequence[Automation]) -> list[Automation]:
        """For an amendment, which may change the source."""
        return self._reworded(automations, lambda stock, named: (named, stock))

    def _reworded(
        self, automations: Sequence[Automation], old_and_new: Callable[[str, str], tuple[str, str]]
    ) -> list[Automation]:
        changed = deepcopy(list(automations))
        for values in (list(values_in(each.blanks)) for each in changed):
            own = (each for each in values if each.blank not in ("only_if", "pause"))
            sources = {each.address for each in own if each.kind == "source"}
            if len(sources) == 1 and (name := self.name_of(sources.pop())):
                texts = dict(old_and_new(each, each.replace(_TOPIC, name)) for each in self._stock)
                for holder in (each.holder for each in values if each.kind == "message"):
                    holder["message"] = texts.get(str(holder["message"]), holder["message"])
        return changed

    def name_of(self, source: str) -> str:
        """An entity's friendly name, or what the proposal calls the place. None of it is markup."""
        if not (address := address_in(source)):
            return ""
        if address.scheme != "ha" or "." not in address.head or "," in address.head:
            name = plain(self._say.exact(source))
        elif self._house and address.head in self._house.things:
            name = f"{self._house.things[address.head].names[0]} {address.path.replace('_', ' ')}"
        else:
            name = f"{address.head.partition('.')[2]} {address.path}".replace("_", " ")
        return re.sub("[{}<>]", "", name).strip()
