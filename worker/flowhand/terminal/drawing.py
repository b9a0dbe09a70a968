"""Answers and proposals as rich draws them. Nothing that a model or a flow says is read as rich's markup."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.markdown import Markdown
from rich.panel import Panel
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from flowhand.locales.locale import Locale
from flowhand.terminal.turn import Turn, printable

# With HTML on, rich would silently drop a `<topic>` from an answer.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MARKS = {"+ ": "green", "- ": "red", "~ ": "yellow", "! ": "bold yellow"}
_HANGING = 4


def line(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def markdown(text: str) -> Markdown:
    """A link shows its address, and a line ends where the model ended it."""
    drawn = Markdown("", code_theme="ansi_dark", hyperlinks=False)
    drawn.parsed = _PARSER.parse(printable(text))
    for token in (child for block in drawn.parsed for child in block.children or ()):
        token.content = printable(token.content)  # Again, as it may have been spelled `&#x202e;`.
        token.type = "hardbreak" if token.type == "softbreak" else token.type
    return drawn


def answer(turn: Turn, locale: Locale) -> Group:
    """The text with each proposal in its place, or else after it."""
    parts: list[RenderableType] = []
    rest = turn.text
    for each in turn.proposals:
        before, _, rest = rest.partition(each["summary"])
        parts += [markdown(before)] if before.strip() else []
        parts.append(proposal(each, locale))
    return Group(*parts, *([markdown(rest)] if rest.strip() else []))


def proposal(fields: Mapping[str, Any], locale: Locale) -> Panel:
    title, *lines = fields["summary"].split("\n")
    status = fields.get("status", "open")
    if status != "open":  # The last line says how to approve.
        lines[-1:] = [
            locale.text(
                f"changes.state.{status}", id=fields["proposalId"], successor=fields.get("supersededBy")
            )
        ]
    drawn = map(_SummaryLine, lines)
    heading = " · ".join(filter(None, (fields["proposalId"], fields.get("userId"))))
    return Panel(
        Group(line(title, "bold"), *drawn), title=line(heading), title_align="left", border_style="cyan"
    )


def proposals(listed: Sequence[Mapping[str, Any]], locale: Locale) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True, style="cyan")
    for each in listed:
        status = locale.text(f"terminal.status.{each['status']}")
        title = each["summary"].partition("\n")[0]
        style = "" if each["status"] == "open" else "dim"
        table.add_row(*map(line, (each["proposalId"], status, each["userId"], title)), style=style)
    return table


@dataclass(frozen=True)
class _SummaryLine:
    """The rest of a long line is set further in than its mark, so that it cannot pass for another line."""

    text: str

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        body = self.text.lstrip(" ")
        style = _MARKS.get(body[:2], "")
        margin = min(len(self.text) - len(body), options.max_width // 4)
        rows = line(body, style).wrap(console, max(options.max_width - margin - _HANGING, 1), overflow="fold")
        for at, row in enumerate(rows):
            yield Text(" " * (margin + _HANGING * bool(at))) + row


@dataclass(frozen=True)
class Tail:
    """The end of something that grows. What has scrolled off the screen could not be drawn again."""

    whole: RenderableType

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        rows = console.render_lines(self.whole, options.update(height=None), pad=False)
        for row in rows[-max(console.height - 3, 1) :]:
            yield from row
            yield Segment.line()
