"""The worker's tagger. Nothing heavy is imported or read until a request needs it."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from flowhand.errors import Failure, SetupError
from flowhand.llm.embeddings import fetch_local, has_local

if TYPE_CHECKING:
    from flowhand.guided.tagger import Tagger

_SURE = 0.7


class TaggerLoader:
    def __init__(self, cache_dir: Path) -> None:
        self._cache_dir = cache_dir
        self._tagger: Tagger | None = None
        self._loading = asyncio.Lock()

    async def get(self) -> "Tagger":
        """The tagger stands on the default embedding model, which is downloaded if it is not there."""
        async with self._loading:
            if not self._tagger:
                try:
                    await fetch_local(self._cache_dir)
                    self._tagger = await asyncio.to_thread(self._load)
                except SetupError as error:
                    raise Failure("unavailable", "guided.no_tagger", cause=str(error)) from None
        return self._tagger

    async def kind_of(self, message: str) -> str:
        """`automation`, `amendment` or `other` if the tagger is sure, else "". It waits for no download."""
        try:
            if not self._tagger and not await asyncio.to_thread(has_local, self._cache_dir):
                return ""
            kinds = (await asyncio.to_thread((await self.get()).read, message)).kinds
        except Failure:
            return ""
        amends, other = kinds["amend"] + kinds["also"], kinds["other"]
        chances = {"automation": 1 - amends - other, "amendment": amends, "other": other}
        return next((kind for kind, chance in chances.items() if chance > _SURE), "")

    def _load(self) -> "Tagger":
        from flowhand.guided.tagger import Tagger

        return Tagger(self._cache_dir)
