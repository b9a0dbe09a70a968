"""Spells out the characters with which a text could hide a part of itself, or pass for another line."""

import re

# Letters and marks that take up no room. Python calls them printable.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
# Emoji and some scripts need these after a character.
_JOINERS = "\ufe0f\u200c\u200d"
_NOT_PLAIN = re.compile("[^\t -~\u3000]")
# So many would push the rest onto a line of its own.
_GAP = re.compile("(?<=\\S)[ \t\u3000]{60,}")


def visible(text: str) -> str:
    """One line, with `<U+202E>` for a control or invisible character and `<U+0020 ×90>` for a wide gap."""
    spelt = _NOT_PLAIN.sub(_spelt, text)
    return _GAP.sub(lambda gap: f"<U+{ord(gap[0][0]):04X} ×{len(gap[0])}>", spelt)


def _spelt(found: re.Match[str]) -> str:
    letter, previous = found[0], found.string[found.start() - 1 : found.start()]
    if letter in _JOINERS:
        is_seen = previous != letter and not previous.isascii() and previous.isprintable()
    else:
        is_seen = letter.isprintable() and not _BLANK.match(letter)
    return letter if is_seen else f"<U+{ord(letter):04X}>"
