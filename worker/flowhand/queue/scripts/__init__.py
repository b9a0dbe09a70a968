"""The queue's Lua scripts. Each declares its keys and is safe to send twice."""

from pathlib import Path

from flowhand.store.client import Script

GROUP = "workers"


def _load(name: str) -> Script:
    folder = Path(__file__).parent
    return Script(folder / f"{name}.lua", shared=folder / "shared.lua")


ENQUEUE = _load("enqueue")
CLAIM = _load("claim")
RENEW = _load("renew")
COMMIT = _load("commit")
RELEASE = _load("release")
HAND_BACK = _load("hand_back")
CANCEL = _load("cancel")
JOIN = _load("join")
BACKLOG = _load("backlog")
APPEND = _load("append")
FORGET = _load("forget")
WIPE = _load("wipe")
