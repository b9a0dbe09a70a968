"""The `get-usage` tool: how much of the day's token budget the user has spent."""

from datetime import UTC, datetime, time, timedelta
from typing import Any

from flowhand.queue.budget import spent_by
from flowhand.tools.declaration import Declaration, NoParameters, Resources
from flowhand.tools.tool import ToolContext


async def _usage(worker: Resources, context: ToolContext, _: NoParameters) -> dict[str, Any]:
    used, limit = await spent_by(worker.store, context.conversation.user), worker.settings.daily_tokens
    start = datetime.combine(datetime.now(UTC), time(), UTC)
    return {
        "used": used,
        "limit": limit or None,
        "left": max(0, limit - used) if limit else None,
        # The budget's day is UTC's, which may not be the user's.
        "countedSince": start.astimezone().isoformat(timespec="minutes"),
        "resetsAt": (start + timedelta(days=1)).astimezone().isoformat(timespec="minutes"),
    }


get_usage = Declaration(
    "get-usage",
    "Read how many model tokens this user has used today, and the limit.",
    NoParameters,
    _usage,
    intents=("query",),
    scenarios=("management",),
    offered="always",
)
