"""A conversation at a terminal."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner

from flowhand import __version__, client
from flowhand.changes.proposal import Standing
from flowhand.changes.unnamed import meant, what_waits
from flowhand.errors import Failure, SetupError
from flowhand.intent.commands import DecisionCommand, parse_command
from flowhand.locales.locale import Locale
from flowhand.protocol.ids import Conversation, new_id
from flowhand.settings import Settings
from flowhand.terminal import drawing
from flowhand.terminal.drawing import line
from flowhand.terminal.prompt import Prompt, no_echo
from flowhand.terminal.turn import Turn

_LISTED = 20
_MOST_LISTED = 100


class Chat:
    def __init__(
        self, settings: Settings, conversation: Conversation, options: Mapping[str, Any], locale: Locale
    ) -> None:
        """`options` go into every request."""
        self._settings, self._conversation = settings, conversation
        self._options, self._locale = options, locale
        self._console = Console(markup=False, highlight=False, emoji=False)
        # The proposals that were last drawn here, together. A command without an id means one of those.
        self._on_screen: list[str] = []
        self._known: dict[str, None] = {}

    def run(self) -> None:
        history = self._call("history")["history"]
        self._greet()
        for message in history[-2:]:
            self._recall(message)
        earlier = [message["content"] for message in history if message["role"] == "user"]
        prompt = Prompt(earlier, lambda: reversed(self._known))
        with contextlib.suppress(EOFError), no_echo():
            while True:
                self._console.print()
                on_screen = self._on_screen
                try:
                    self._obey(prompt.read())
                except SetupError as error:
                    self._console.print(line(str(error), "red"))
                except KeyboardInterrupt:
                    self._say("left_running")
                if self._on_screen != on_screen:
                    prompt.drop_typed_ahead()

    def _recall(self, message: Mapping[str, Any]) -> None:
        """An answer's proposals are drawn as such. As Markdown, their code would lose its `*` and `_`."""
        if message["role"] == "user":
            self._console.print(line(f"> {message['content']}"), style="dim")
            return
        found = self._read(message.get("proposalIds", ()))
        self._console.print(drawing.answer(Turn(message["content"], found), self._locale), style="dim")
        self._drawn(found)
        self._tell_ending(message)

    def _obey(self, text: str) -> None:
        match text.lower().split():
            case []:
                pass
            case ["/quit" | "/exit"]:
                raise EOFError
            case ["/help"]:
                self._console.print(line(self._locale.text("terminal.help")))
            case ["/new"]:
                self._conversation = Conversation(self._conversation.user, f"chat-{new_id()[:8]}")
                self._on_screen = []
                self._greet()
            case ["/proposals"]:
                self._list()
            case ["/show", *named] if len(named) < 2:
                self._show(*named or self._on_screen)
            case _ if self._on_screen and (verb := _bare_decision(text)):
                self._decide(verb)
            case _ if _bare_decision(text) == "approve":
                self._show_own()
            case _:
                self._ask(text)

    def _decide(self, verb: str) -> None:
        """The worker would choose from the conversation's newest proposals, which need not be on screen."""
        siblings = self._siblings()
        proposal_id = meant(verb, siblings).id if siblings else self._on_screen[-1]
        if "decision" in (self._ask(f"/{verb} {proposal_id}").done or {}):
            for remark in what_waits(verb, proposal_id, self._siblings(), self._locale):
                self._console.print(line(remark, "yellow"))

    def _siblings(self) -> list[Standing]:
        """Empty if one proposal is on screen, or if the last has expired: then it is the one meant."""
        found = self._read(self._on_screen) if len(self._on_screen) > 1 else []
        if not found or found[-1]["proposalId"] != self._on_screen[-1]:
            return []
        return list(map(_standing, found))

    def _read(self, proposal_ids: Sequence[str]) -> list[dict[str, Any]]:
        return [each for key in proposal_ids for each in self._call("proposals", proposalId=key)["proposals"]]

    def _show_own(self) -> None:
        """In place of approving a proposal that was never drawn here: draw the conversation's newest."""
        listed = self._call("proposals", limit=_MOST_LISTED)["proposals"]
        own = self._conversation.user, self._conversation.session
        if newest := next((each for each in listed if (each["userId"], each["sessionId"]) == own), None):
            self._show(newest["proposalId"])
        else:
            raise client.Refused(self._locale.text("changes.none_shown"))

    def _list(self) -> None:
        listed = self._call("proposals", limit=_LISTED)["proposals"][::-1]
        self._known |= dict.fromkeys(each["proposalId"] for each in listed)
        if listed:
            self._console.print(drawing.proposals(listed, self._locale))
        else:
            self._say("no_proposals")

    def _show(self, *proposal_ids: str) -> None:
        """With no id, the newest that the user may see."""
        found = self._read(proposal_ids) if proposal_ids else self._call("proposals", limit=1)["proposals"]
        for proposal in found:
            self._console.print(drawing.proposal(proposal, self._locale))
        if found:
            self._drawn(found)
        elif proposal_ids:
            raise client.Refused(self._locale.text("changes.not_found", id=proposal_ids[-1]))
        else:
            self._say("no_proposals")

    def _drawn(self, proposals: Sequence[Mapping[str, Any]]) -> None:
        if proposals:
            self._on_screen = [proposal["proposalId"] for proposal in proposals]
            self._known |= dict.fromkeys(self._on_screen)

    def _ask(self, text: str) -> Turn:
        turn, request = Turn(), {**self._options, "message": text, "requestId": new_id()}
        try:
            try:
                asyncio.run(self._follow(request, turn))
            except KeyboardInterrupt:
                self._call("cancel", target=request["requestId"])
                # Sent again, it gives the outcome. A deploy that has begun does not stop.
                asyncio.run(self._follow(request, turn))
        finally:
            self._conclude(turn)
        return turn

    async def _follow(self, request: Mapping[str, Any], turn: Turn) -> None:
        spinner = Spinner("dots", line(self._locale.text("terminal.waiting"), "dim"), style="cyan")

        def picture() -> Group:
            return Group(drawing.Tail(drawing.answer(turn, self._locale)), spinner)

        with Live(console=self._console, get_renderable=picture, transient=True, refresh_per_second=8):
            async with contextlib.aclosing(client.ask(self._settings, self._conversation, request)) as events:
                async for event in events:
                    turn.take(event)
                    if event["attempt"]:
                        spinner.update(text=line(self._locale.text("terminal.working"), "dim"))
                    match event:
                        case {"type": "start", "attempt": attempt} if attempt > 1:
                            self._say("again")
                        case {"type": "tool_call", "tool": tool}:
                            self._say("running", tool=tool)
                        case {"type": "error", "code": "tool_failed", "message": message}:
                            self._console.print(line(message, "yellow"))

    def _conclude(self, turn: Turn) -> None:
        if turn.done and "decision" in turn.done:
            self._console.print(line(turn.done["decision"]["message"], "green" if turn.succeeded else "red"))
        else:
            self._console.print(drawing.answer(turn, self._locale))
        self._drawn(turn.proposals)
        self._tell_ending(turn.done)

    def _tell_ending(self, done: Mapping[str, Any] | None) -> None:
        """A stored answer has the same `status` and `error` as its `done` event."""
        match done:
            case {"error": {"message": message}}:
                self._console.print(line(message, "red"))
            case {"status": "truncated" | "cancelled" as status}:
                self._say(status)

    def _call(self, op: str, **fields: Any) -> dict[str, Any]:
        with self._console.status(line(self._locale.text("terminal.waiting"), "dim"), spinner_style="cyan"):
            calling = client.call(self._settings, self._conversation, op, lang=self._locale.tag, **fields)
            return asyncio.run(calling)

    def _greet(self) -> None:
        self._console.print(line(f"Flowhand {__version__}", "bold"), line(str(self._conversation), "cyan"))
        self._say("hint")

    def _say(self, key: str, **values: object) -> None:
        self._console.print(line(self._locale.text(f"terminal.{key}", **values), "dim"))


def _standing(listed: Mapping[str, Any]) -> Standing:
    decided = listed.get("decidedAt")
    return Standing(
        id=listed["proposalId"],
        title=listed["summary"].partition("\n")[0],
        state=listed["status"],
        decided_ms=round(datetime.fromisoformat(decided).timestamp() * 1000) if decided else None,
        reversible=listed["reversible"],
        successor=listed.get("supersededBy"),
    )


def _bare_decision(text: str) -> str | None:
    """The verb of a command that names no proposal."""
    with contextlib.suppress(Failure):  # The worker says what is wrong with it.
        command = parse_command(text)
        if isinstance(command, DecisionCommand) and not command.proposal_id:
            return command.verb
    return None
