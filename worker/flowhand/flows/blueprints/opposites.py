"""Payloads that come in pairs. A device's words do not follow its owner's language, so there is one list."""

import re

from flowhand.flows.key_settings import as_text

# The first of each switches something on. A word's first pair gives its opposite.
_COMMANDS = (
    "on/off true/false 1/0 open/close open/closed start/stop run/stop enable/disable enabled/disabled "
    "ein/aus an/aus auf/zu marche/arrêt marche/arret ouvrir/fermer encender/apagar abrir/cerrar "
    "ligar/desligar liga/desliga abrir/fechar вкл/выкл открыть/закрыть 开/关 開/關 オン/オフ"
)
_STATES = (
    "opened/closed open/shut yes/no up/down high/low online/offline home/away wet/dry heat/cool green/red "
    "lock/unlock locked/unlocked arm/disarm armed/disarmed play/pause wake/sleep ja/nein oui/non si/no sí/no "
    "sim/não sim/nao открыт/закрыт открыто/закрыто открыта/закрыта открыты/закрыты"
)
_SWITCHING = [each.split("/") for each in _COMMANDS.split()]
PAIRS = [*_SWITCHING, *(each.split("/") for each in _STATES.split())]
# A word alone, or as the only value of a JSON object.
_WORD = re.compile(r'(\{\s*"\w+"\s*:\s*"?)?(\w+)(?(1)("?\s*\})|())')


def direction_of(message: object) -> str:
    """`on` or `off` for a command that switches, and otherwise ""."""
    word = found[2].casefold() if (found := _WORD.fullmatch(as_text(message))) else ""
    return next((("on", "off")[pair.index(word)] for pair in _SWITCHING if word in pair), "")


def opposite(message: object) -> str | None:
    """In the same letter case and the same JSON."""
    if not (found := _WORD.fullmatch(as_text(message))):
        return None
    word = found[2]
    if not (pair := next((pair for pair in PAIRS if word.casefold() in pair), None)):
        return None
    other = pair[1 - pair.index(word.casefold())]
    other = other.upper() if word.isupper() else other.title() if word.istitle() else other
    return f"{found[1] or ''}{other}{found[3] or ''}"
