"""Texts that stay compressed until one is looked up, since a site uses one or two of the languages."""

import marshal
import zlib
from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from functools import cached_property
from typing import TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Packed(Mapping[Key, Value]):
    """Looking a key up unpacks it for good. Going through it, as a start does, keeps nothing."""

    def __init__(self, first: Mapping[Key, Value], *later: Mapping[Key, Value]) -> None:
        """A later layer wins. One that is packed already is shared, not copied."""
        self._layers: list[bytes] = []
        for layer in (first, *later):
            if isinstance(layer, Packed):
                self._layers += layer._layers
            else:
                self._layers.append(zlib.compress(marshal.dumps(dict(layer))))

    def __getitem__(self, key: Key) -> Value:
        return self._kept[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._unpacked())

    def __len__(self) -> int:
        return len(self._unpacked())

    def items(self) -> ItemsView[Key, Value]:
        return self._unpacked().items()

    def values(self) -> ValuesView[Value]:
        return self._unpacked().values()

    @cached_property
    def _kept(self) -> dict[Key, Value]:
        return self._unpacked()

    def _unpacked(self) -> dict[Key, Value]:
        whole: dict[Key, Value] = {}
        for layer in self._layers:
            whole |= marshal.loads(zlib.decompress(layer))
        return whole
