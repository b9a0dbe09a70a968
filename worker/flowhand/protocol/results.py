"""The result of a call."""

from collections.abc import Mapping

from pydantic_core import to_json

from flowhand.protocol.ids import RequestId


def encode_result(request_id: RequestId, fields: Mapping[str, object]) -> bytes:
    """A result is `ok` unless `fields` has an `error`."""
    return to_json({"requestId": request_id, "ok": "error" not in fields, **fields}, exclude_none=True)
