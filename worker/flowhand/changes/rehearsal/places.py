"""Chooses where a worker rehearses."""

import structlog

from flowhand.changes.rehearsal.sandbox import Sandbox
from flowhand.changes.rehearsal.scratch import Scratch
from flowhand.nodered.admin import NodeRed
from flowhand.settings import Settings

log = structlog.get_logger()


def place_to_rehearse(settings: Settings, production: NodeRed) -> Scratch | Sandbox:
    if not settings.rehearsal_url:
        return Sandbox(settings.cache_dir, settings.rehearsal_wait_seconds)
    scratch = Scratch(settings, production)
    if scratch.is_production:
        log.error("FLOWHAND_REHEARSAL_URL names the production Node-RED, so nothing will be rehearsed")
    return scratch
