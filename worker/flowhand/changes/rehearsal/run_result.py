"""What one run on the scratch Node-RED showed. The flow's own code could have written any of it."""

from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel


class _Reported(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False, frozen=True)


class Sent(_Reported):
    node_id: str
    # A topic or a URL, or "".
    to: str
    payload: Any = None
    retain: bool = False
    status_code: int = 0
    after_seconds: float
    # Its place in a timeline.
    beat: int = 0


class Record(_Reported):
    """What one message led to, or a whole timeline."""

    # The first few, and how many there were.
    sent: list[Sent] = Field([], max_length=200)
    count: int = 0
    reached: list[str] = []
    # The function nodes that called `node.error`, and the rate limits that dropped a message.
    raised: list[str] = []
    dropped: list[str] = []
    # By output: the garbage that it was given, such as "NaN", or else "no_topic" or "no_request".
    flaws: dict[str, str] = {}
    # What an inject node sent.
    given: dict[str, Any] = {}
    # The node that got too many messages, and after how many it was cut off.
    flooded: tuple[str, int] | None = None
    unfinished: bool = False
    # Of a timeline: the seconds at which each beat ended.
    ends: list[float] = []


class Report(_Reported):
    # The first is of the start, before any message.
    records: list[Record] = Field(min_length=1)
    # The function node that was cut off.
    endless: str | None = None
    timelines: list[Record] = []


@dataclass
class RunResult:
    # None when the flow brought the scratch instance to a halt.
    report: Report | None = None
    # For the start and for each message that was fed: the first error of each node.
    errors: list[dict[str, str]] = field(default_factory=lambda: [{}])
