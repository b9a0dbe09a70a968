"""Reads a message, with line editing."""

import contextlib
import sys
import termios
from collections.abc import Callable, Iterable, Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.key_binding import KeyBindings

COMMANDS = ("/approve", "/reject", "/undo", "/show", "/proposals", "/new", "/help", "/quit")


class Prompt:
    """What is typed may hold secrets, so it is never written to a file."""

    def __init__(self, earlier: list[str], proposal_ids: Callable[[], Iterable[str]]) -> None:
        keys = KeyBindings()
        keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
        self._session: PromptSession[str] = PromptSession(
            [("bold ansicyan", "> ")],
            prompt_continuation="  ",
            history=InMemoryHistory(earlier),
            completer=_Commands(proposal_ids),
            complete_while_typing=False,
            reserve_space_for_menu=0,
            key_bindings=keys,
        )

    def read(self) -> str:
        """Ctrl-C drops the line, and Ctrl-D raises `EOFError`."""
        try:
            return self._session.prompt().strip()
        except KeyboardInterrupt:
            return ""

    def drop_typed_ahead(self) -> None:
        """An `/approve` that was typed before a proposal appeared cannot have meant it."""
        clear_typeahead(self._session.input)
        termios.tcflush(sys.stdin, termios.TCIFLUSH)


@contextlib.contextmanager
def no_echo() -> Iterator[None]:
    """Keys that are typed ahead wait for the next prompt, and do not tear the answer that is being drawn."""
    before, silent = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    silent[3] &= ~termios.ECHO
    termios.tcsetattr(sys.stdin, termios.TCSANOW, silent)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


class _Commands(Completer):
    def __init__(self, proposal_ids: Callable[[], Iterable[str]]) -> None:
        self._proposal_ids = proposal_ids

    def get_completions(self, document: Document, _: CompleteEvent) -> Iterable[Completion]:
        command, space, begun = document.text_before_cursor.rpartition(" ")
        if command in COMMANDS if space else begun.startswith("/"):
            for word in self._proposal_ids() if space else COMMANDS:
                if word.startswith(begun):
                    yield Completion(word, -len(begun))
