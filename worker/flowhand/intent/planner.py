"""Decides a message's language, scenario and intent. It calls no chat model and runs no tool."""

import asyncio
import re
from typing import TYPE_CHECKING

import structlog

from flowhand.intent.cascade import decide
from flowhand.intent.commands import is_command
from flowhand.intent.keywords import Matched
from flowhand.intent.language import OTHER
from flowhand.intent.learned import Learned
from flowhand.intent.plan import Plan
from flowhand.intent.reader import Reader, examples
from flowhand.intent.text import prose
from flowhand.llm.embeddings import Embedder, EmbeddingsUnavailable
from flowhand.locales.catalogue import Locales
from flowhand.locales.tags import ENGLISH
from flowhand.protocol.events import Intent

if TYPE_CHECKING:
    from flowhand.intent.meaning import Meaning

log = structlog.get_logger()

# A tag goes into the prompt, so nothing but a tag may pass.
_TAG = re.compile(r"([A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8}){0,2})(?:[.,;@].*)?")
_NO_LANGUAGE = {"und", "any", "mul", "zxx"}


class Planner:
    def __init__(self, locales: Locales, embedder: Embedder, known: Learned | None = None) -> None:
        """`known` is what it need not learn. The default is the shipped weights."""
        self._locales, self._embedder, self._known = locales, embedder, known
        self._reader: Reader | None = None
        self._meaning: Meaning | None = None
        self._reading, self._embedding = asyncio.Lock(), asyncio.Lock()

    async def prepare(self) -> None:
        """Learn from the locales as they are now."""
        await self._read()
        async with self._embedding:
            if self._embedder.ready:
                try:
                    self._meaning = await self._learn_meaning()
                except EmbeddingsUnavailable as error:
                    log.warning("the intent examples cannot be embedded, so rules decide", cause=str(error))

    @property
    def locales(self) -> Locales:
        return self._locales

    async def plan(
        self,
        message: str,
        *,
        language: str | None,
        scenario: str | None,
        previous_language: str | None,
        literal: bool,
        previous_scenario: str | None = None,
    ) -> Plan:
        reader = self._reader
        if not reader or reader.locales[ENGLISH] is not self._locales.english:  # A refresh replaces them all.
            reader = await self._read()
        # A tool's name and arguments say nothing of the user's language or wish.
        text = "" if not literal and is_command(message) else prose(message)
        given, foreign_tag = self._given(reader, language)
        previous, _ = self._given(reader, previous_language)
        written_in = reader.detector.detect(text, given or previous)
        if given or foreign_tag:
            tag, answer_language = given or ENGLISH, foreign_tag
        elif literal and previous:  # An alarm's text is the device's language, not the user's.
            tag, answer_language = previous, None
        else:
            tag, answer_language = written_in or ENGLISH, OTHER if written_in == OTHER else None

        keywords = reader.keywords(tag)
        asked = scenario if scenario in reader.locales[tag].scenarios else keywords.scenario(scenario)
        intent: Intent
        if literal:
            matched, intent, stage = Matched(), "chat", "literal"
        else:
            matched = keywords.match(message, asked)
            # The request's language is the one to answer in. The message may be written in another.
            read_as = tag if written_in is None else written_in
            intent, stage = await decide(text, read_as, reader, self._meaning, self._embedder)
        before = previous_scenario if previous_scenario in reader.locales[tag].scenarios else None
        hinted = ("", intent, None) if literal else (text, intent, before)
        chosen = matched.scenario or asked or scenario or keywords.suggest(*hinted)
        return Plan(
            reader.locales[tag], answer_language, chosen, intent, matched.preface, matched.tools, stage
        )

    def _given(self, reader: Reader, spelling: str | None) -> tuple[str | None, str | None]:
        """The tag of the locale so spelled, or else the tag of a language without one."""
        if (locale := self._locales.find(spelling)) and locale.tag in reader.locales:
            return locale.tag, None
        tag = _TAG.fullmatch((spelling or "").strip())
        return None, tag[1].replace("_", "-") if tag and tag[1].lower() not in _NO_LANGUAGE else None

    async def _read(self) -> Reader:
        async with self._reading:
            locales = list(self._locales)
            if self._reader is None or list(self._reader.locales.values()) != locales:
                self._reader = await asyncio.to_thread(Reader, locales, self._known)
            return self._reader

    async def _learn_meaning(self) -> "Meaning":
        from flowhand.intent.meaning import Meaning
        from flowhand.intent.vectors import example_vectors

        locales = list(self._locales)
        labelled = await asyncio.to_thread(lambda: [pair for locale in locales for pair in examples(locale)])
        vectors = await example_vectors(self._embedder, [text for text, _ in labelled])
        return await asyncio.to_thread(Meaning, vectors, [intent for _, intent in labelled])
