"""The Home Assistant that Node-RED is connected to, as far as the operator's filters allow."""

import math
import time
from collections.abc import Iterable
from fnmatch import fnmatchcase

from flowhand.devices.home_assistant.house import House
from flowhand.devices.home_assistant.lexicon import Lexicon, lexicon
from flowhand.devices.scope import ENTITIES
from flowhand.errors import Failure
from flowhand.flows.connectors.home_assistant import server_in
from flowhand.flows.graph import id_of
from flowhand.locales.catalogue import Locales
from flowhand.locales.locale import Locale
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.home_assistant import read_cached

# One turn looks at the names several times.
_NAMES_SECONDS = 5


class EntityScope:
    """The filters such as `ha://#`, `ha://light.*` or `ha://switch.pump`. MQTT's `#` allows no entity."""

    def __init__(self, filters: Iterable[str]) -> None:
        self.filters = [each for each in filters if each.startswith(ENTITIES)]
        self._patterns = [each.removeprefix(ENTITIES).lower().replace("#", "*") for each in self.filters]

    def __bool__(self) -> bool:
        return bool(self.filters)

    def __contains__(self, entity: str) -> bool:
        return any(fnmatchcase(entity, pattern) for pattern in self._patterns)

    def __str__(self) -> str:
        return ", ".join(self.filters)


class Home:
    def __init__(self, nodered: NodeRed, locales: Locales, read: Iterable[str], write: Iterable[str]) -> None:
        self.read, self.write = EntityScope(read), EntityScope(write)
        self._nodered, self._locales = nodered, locales
        self._house: House | None = None
        self._read_at = -math.inf

    def __bool__(self) -> bool:
        return bool(self.read or self.write)

    def lexicon(self, locale: Locale) -> Lexicon:
        return lexicon(locale, self._locales.english, tuple(self._locales))

    async def house(self) -> House | None:
        """With the states of now. None if Node-RED has no config node for one. It may raise `Failure`."""
        server = server_in(await self._nodered.graph())
        self._house = (
            House.of(id_of(server), await read_cached(self._nodered, id_of(server))) if server else None
        )
        self._read_at = time.monotonic()
        return self._house

    async def named(self) -> House | None:
        """For its names, which may be a few seconds old. None, too, if Node-RED has never answered."""
        if self._nodered.configured and time.monotonic() - self._read_at > _NAMES_SECONDS:
            try:
                await self.house()
            except Failure:
                self._read_at = time.monotonic()
        return self._house
