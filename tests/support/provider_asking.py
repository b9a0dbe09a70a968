"""Asks `Models` in the test's own process, as a turn does."""

import asyncio
import contextlib
import json
from pathlib import Path

from langchain_core.messages import HumanMessage, SystemMessage

from flowhand.errors import Failure
from flowhand.llm.models import Meter, Models, Question
from flowhand.settings import Settings

KEY = "k3y-0f-the-Pr0vider-9917"
PROMPT = [SystemMessage("Be brief."), HumanMessage("Hi")]


def profiles_file(content):
    path = Path("profiles.json").resolve()
    path.write_text(json.dumps(content))
    return path


class Asker:
    """`events` and `meter` are those of the last question."""

    def __init__(self, models):
        self.models = models
        self.profile = models.profiles.select("ann", None)
        self.events = []
        self._heard = asyncio.Condition()

    async def __call__(self, messages=PROMPT, **fields):
        self.events, self.meter = [], Meter()
        question = Question(messages, **{"listener": self._listen, **fields})
        return await self.models.ask(self.profile, question, self.meter)

    async def failure(self, **fields):
        try:
            reply = await self(**fields)
        except Failure as failure:
            return failure
        raise AssertionError(f"it answered {reply.text!r}")

    def said(self, type="token"):
        return [event.content for event in self.events if event.type == type]

    async def hears(self, text, type="token"):
        async with asyncio.timeout(20), self._heard:
            await self._heard.wait_for(lambda: text in "".join(self.said(type)))

    async def _listen(self, event):
        self.events.append(event)
        async with self._heard:
            self._heard.notify_all()


@contextlib.asynccontextmanager
async def asking(**settings):
    async with Models(Settings(**settings)) as models:
        yield Asker(models)
