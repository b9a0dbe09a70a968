"""The text of a turn's answer, as it is published."""

from flowhand.assistant.tool_runs import Emit
from flowhand.llm.reply import TakenBack
from flowhand.protocol.events import Event, Token, ToolCall


class AnswerText:
    """Passes each event on. `text` is the tokens so far, less those that turn out to be reasoning."""

    def __init__(self, publish: Emit) -> None:
        self._publish = publish
        self._paused = False
        self.text = ""

    async def emit(self, event: Event) -> None:
        if isinstance(event, Token):
            if self._paused and self.text[-1:].strip() and event.content[:1].strip():
                event = Token(content=f"\n\n{event.content}")
            await self._publish(event)
            self.text, self._paused = self.text + event.content, False
            return
        if isinstance(event, TakenBack):
            self.text = self.text.removesuffix(event.content).rstrip()
        self._paused = self._paused or isinstance(event, ToolCall | TakenBack)
        await self._publish(event)
