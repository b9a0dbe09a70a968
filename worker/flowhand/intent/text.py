"""Reduces a message to the words that its author wrote."""

import re
import unicodedata

# A request opens or closes a long message, so the middle is left out.
_HEAD, _TAIL = 200, 300

# Stands for pasted code or data. A number becomes 0.
PASTED = "⧉"
# Scripts in which a word's ends are not marked, or in which particles cling to it.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Letters, with the vowel signs of Indic scripts, which `\w` leaves out.
LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"

_JSON_START = re.compile(r'(?:\[\s{0,40})?\{\s{0,40}["“]')
_LINK = re.compile(r"\b[a-z]{2,10}://[!-~]+")
_TOKEN = re.compile(
    rf"{LETTER}+|[{UNSPACED}]+|\d+(?:[.,:]\d+)*|[,;!?。、\n¿¡…]|[.:](?![a-z])| [-–—] |{PASTED}"
)
_BREAKS = frozenset([*",;!?。、\n¿¡….:", " - ", " – ", " — "])

# People leave accents out as often as not.
_BARE = {code: unicodedata.normalize("NFD", chr(code))[0] for code in (*range(0xC0, 0x250), ord("ё"))}


def fold(text: str) -> str:
    """One spelling for every letter case and width."""
    return unicodedata.normalize("NFKC", text).casefold()


def prose(message: str) -> str:
    """The message without code, JSON and links, and at most about 500 characters of it."""
    parts = message.replace("\ufeff", "").split("```")
    # A fence around everything holds the message itself.
    text = f"\n{PASTED}\n".join(parts[::2]) if any(map(str.strip, parts[::2])) else " ".join(parts)
    if data := _JSON_START.search(text):
        end = max(text.rfind("}"), text.rfind("]")) + 1
        text = f"{text[: data.start()]} {PASTED} {text[end:] if end > data.start() else ''}"
    lines = [PASTED if _is_code(line) else line for line in map(str.strip, text.splitlines()) if line]
    text = "\n".join(dict.fromkeys(lines))
    if len(text) > _HEAD + _TAIL:
        text = f"{text[:_HEAD]}\n{text[-_TAIL:]}"
    return _LINK.sub("http", unicodedata.normalize("NFKC", text)[: 2 * (_HEAD + _TAIL)])


def _is_code(line: str) -> bool:
    return (
        line.isascii() and line.endswith((";", "{", "}")) and line.count(" ") < 12 and not line[:1].isupper()
    )


def tokens(text: str) -> list[str]:
    """Words in lower case and without accents, with one comma for each break between clauses."""
    found: list[str] = []
    for token in _TOKEN.findall(fold(text).translate(_BARE)):
        if token not in _BREAKS:
            found.append("0" if token[0].isdigit() else token)
        elif found and found[-1] != ",":
            found.append(",")
    return found[:-1] if found and found[-1] == "," else found


def is_question(text: str) -> bool:
    return "?" in text or "？" in text or "¿" in text or "؟" in text
