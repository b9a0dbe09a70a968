"""One turn for a pipe or a script: the answer on standard output, and all else on standard error."""

import asyncio
import contextlib
import json
import sys
from collections.abc import Mapping
from typing import Any, TextIO

from flowhand.client import Event, ask, call
from flowhand.errors import SetupError
from flowhand.locales.locale import Locale
from flowhand.protocol.ids import Conversation, new_id
from flowhand.settings import Settings
from flowhand.terminal.turn import Turn, printable

_CANCEL_SECONDS = 3


async def answer(
    settings: Settings, conversation: Conversation, request: Mapping[str, Any], locale: Locale, as_json: bool
) -> int:
    """Returns the exit status."""
    turn, printer, request_id = Turn(), _Printer(locale, "responseSchema" in request), new_id()
    try:
        async with contextlib.aclosing(
            ask(settings, conversation, {**request, "requestId": request_id})
        ) as events:
            async for event in events:
                turn.take(event)
                if not as_json:
                    printer.show(event, turn)
    except (asyncio.CancelledError, BrokenPipeError):
        # Nobody will read the rest, and the conversation's next question would wait for it.
        with contextlib.suppress(SetupError, TimeoutError):
            await asyncio.wait_for(call(settings, conversation, "cancel", target=request_id), _CANCEL_SECONDS)
        raise
    if as_json:
        print(json.dumps(turn.done), flush=True)
    return 0 if turn.succeeded else 1


class _Printer:
    def __init__(self, locale: Locale, typed: bool) -> None:
        self._locale = locale
        self._typed = typed
        self._shown = ""
        self._told = ""

    def show(self, event: Event, turn: Turn) -> None:
        if not turn.text.startswith(self._shown):
            _write("\n", sys.stdout)
            self._shown = ""
            if not turn.done:
                self._remark(f"({self._locale.text('terminal.again')})")
        # Data is printed once, from `done`: a script could not take back that of an attempt that was lost.
        if not self._typed or "data" in event:
            _write(_intact(turn.text) if self._typed else turn.text[len(self._shown) :], sys.stdout)
            self._shown = turn.text
        match event["type"]:
            case "tool_call":
                self._remark(f"({self._locale.text('terminal.running', tool=event['tool'])})")
            case "error":
                self._complain(event)
            case "done":
                self._finish(event, turn)

    def _finish(self, done: Event, turn: Turn) -> None:
        _write("\n" if self._shown else "", sys.stdout)
        self._shown = ""
        for proposal in turn.proposals:
            if proposal["summary"] not in turn.text:
                _write(f"\n{proposal['summary']}\n", sys.stdout)
        if "error" in done:
            self._complain(done["error"])
        elif done["status"] != "ok":
            self._remark(f"({self._locale.text('terminal.' + done['status'])})")

    def _complain(self, problem: Event) -> None:
        """A failed turn tells its error twice."""
        if (line := f"flowhand: {problem['message']} ({problem['code']})") != self._told:
            self._remark(line)
        self._told = line

    def _remark(self, text: str) -> None:
        _write(("\n" if self._shown[-1:].strip("\n") else "") + f"{text}\n", sys.stderr)


def _intact(data: str) -> str:
    """JSON can escape the characters that standard output would lose."""
    return data if _writable(data, sys.stdout) == data else json.dumps(json.loads(data))


def _writable(text: str, stream: TextIO) -> str:
    return printable(text).encode(stream.encoding, "replace").decode(stream.encoding)


def _write(text: str, stream: TextIO) -> None:
    stream.write(_writable(text, stream))
    stream.flush()
