"""Which topics Flowhand may read, or write."""

from collections.abc import Iterable
from itertools import zip_longest

from flowhand.flows.mqtt import Filters, is_filter
from flowhand.protocol.ids import fits_topic_level

MAX_TOPIC_BYTES = 512
# Begins a filter that is for Home Assistant's entities, and not for the broker.
ENTITIES = "ha://"


class Scope:
    """An operator's filters, less Flowhand's own topics and the broker's."""

    def __init__(self, filters: Iterable[str], own_prefix: str) -> None:
        self._own = f"{own_prefix}/"
        topics = (each for each in dict.fromkeys(filters) if not each.startswith(ENTITIES))
        self.filters = tuple(each for each in topics if not self.is_reserved(each))
        self._tree = Filters()
        for each in self.filters:
            self._tree.add(each)

    def __bool__(self) -> bool:
        return bool(self.filters)

    def __str__(self) -> str:
        return ", ".join(self.filters)

    def __contains__(self, topic: str) -> bool:
        return bool(self.matching(topic))

    def matching(self, topic: str) -> list[str]:
        return [] if not topic or self.is_reserved(topic) else self._tree.matching(topic)

    def is_reserved(self, topic: str) -> bool:
        return f"{topic}/".startswith(("$", self._own))

    def meets(self, topic_filter: str) -> bool:
        """Whether some topic could match both."""
        return not self.is_reserved(topic_filter) and any(_meet(topic_filter, own) for own in self.filters)


def is_well_formed(topic_filter: str) -> bool:
    """A broker hangs up on any other."""
    return (
        fits_topic_level(topic_filter.translate(str.maketrans("", "", "/+#")))
        and 0 < len(topic_filter.encode()) <= MAX_TOPIC_BYTES
        and is_filter(topic_filter)
    )


def under(topic_filter: str, topics: Iterable[str]) -> list[str]:
    start, tree = topic_filter.partition("+")[0].partition("#")[0].removesuffix("/"), Filters()
    tree.add(topic_filter)
    near = (topic for topic in topics if topic.startswith(start))
    return list(near if topic_filter == "#" else filter(tree.matching, near))


def _meet(first: str, second: str) -> bool:
    for levels in zip_longest(first.split("/"), second.split("/")):
        if "#" in levels:
            return True
        if None in levels or (levels[0] != levels[1] and "+" not in levels):
            return False
    return True
