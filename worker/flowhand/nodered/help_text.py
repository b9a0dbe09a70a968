"""Each node type's help, from the editor's HTML to plain text."""

import re
from html.parser import HTMLParser

_HELP = re.compile(
    r"""<script\b[^<>]{0,300}?data-help-name\s*=\s*(["'])([^<>]{1,200}?)\1[^<>]{0,300}>""", re.I
)
_END = re.compile(r"</script", re.I)
_BLOCKS = {"p", "div", "br", "pre", "tr", "dt", "ul", "ol", "dl", "h1", "h2", "h3", "h4", "h5", "h6"}


def help_texts(html: str) -> dict[str, str]:
    texts, at = {}, 0
    while (opening := _HELP.search(html, at)) and (closing := _END.search(html, opening.end())):
        body, at = html[opening.end() : closing.start()], closing.end()
        texts[opening[2]] = _tidy(body) if "text/markdown" in opening[0] else _plain(body)
    return texts


def _plain(html: str) -> str:
    reader = _TextReader()
    reader.feed(html)
    reader.close()
    return _tidy("".join(reader.parts))


def _tidy(text: str) -> str:
    return "\n".join(" ".join(words) for line in text.splitlines() if (words := line.split()))


class _TextReader(HTMLParser):
    """Node-RED lists a message's properties as `<dt>name <span class="property-type">…</span><dd>…`."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._within: set[str] = set()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if ("class", "property-type") in attrs:
            self._within.add("span")
            self.parts.append(" (")
        elif tag in ("pre", "style"):
            self._within.add(tag)
        self.parts.append("\n" if tag in _BLOCKS else {"li": "\n- ", "dd": ": ", "td": " "}.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        if tag == "span" and tag in self._within:
            self.parts.append(")")
        elif tag in _BLOCKS and tag != "dt":
            self.parts.append("\n")
        self._within.discard(tag)

    def handle_data(self, data: str) -> None:
        if "style" not in self._within and not (data.isspace() and self.parts[-1:] == [")"]):
            self.parts.append(data if "pre" in self._within else data.replace("\n", " "))
