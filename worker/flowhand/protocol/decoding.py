"""From the bytes that a user sent to a chat request or a call, or to the reason why they are neither."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import ValidationError

from flowhand.errors import Failure
from flowhand.protocol.broken import is_broken_request, place_of_fault
from flowhand.protocol.calls import CALLS, DRASTIC, Call, Decide
from flowhand.protocol.ids import DEFAULT_ID, MAX_ID_CHARS, Conversation, RequestId, is_id
from flowhand.protocol.requests import ChatRequest
from flowhand.protocol.spelling import is_near_miss, misspelt, unknown_field
from flowhand.protocol.wire import Incoming
from flowhand.typed.schema_check import check_schema
from flowhand.userjson import BadJson, is_deeper, parse, unfence

Kind = Literal["turn", "call"]

_MESSAGE_FIELDS = ("message", "payload", "text")
_EVENT_FIELDS = {"type", "requestId", "sessionId", "attempt", "seq"}
_CALL_FIELDS = ("op", "requestId", "userId", "sessionId", "lang", "language")
# A request that loses one of these is stored, or obeyed as a command, against its sender's wish.
_FLAGS = ("silent", "literal")
_FLAG_VALUES = {"true", "false", "1", "0", "yes", "no", "on", "off"}


@dataclass(frozen=True)
class Limits:
    payload_bytes: int
    message_chars: int
    json_depth: int


class Payload:
    """A payload that could be read. It can say who to answer, and under which id, even if it is invalid."""

    def __init__(self, raw: bytes, limits: Limits) -> None:
        self._limits = limits
        if len(raw) > limits.payload_bytes:
            raise Failure("too_large", "request.payload_too_large", limit=limits.payload_bytes)
        try:
            text = raw.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise Failure("invalid_request", "request.not_utf8") from None
        self.is_object = True
        self._text = unfence(text)
        self._blank_in_query: list[str] = []
        self._object = self._parse(text)
        self._fields = {
            key.strip().lower(): value for key, value in self._object.items() if value is not None
        }

    def _parse(self, text: str) -> dict[str, Any]:
        fenced, value = text.lstrip().startswith("```"), None
        if self._text.lstrip().startswith(("{", '"')):
            try:
                # `body` limits the depth, when the refusal can carry the request's id.
                value = parse(text, allow_nan=True, depth=None)
            except BadJson as bad:
                if bad.kind == "depth":
                    raise self._too_deep() from None
        # A fenced object that is no request is one that the user pasted to ask about.
        if isinstance(value, dict) and (not fenced or {"message", "op", "silent"} & {*map(str.lower, value)}):
            return value
        self.is_object = False
        return {"message": value if isinstance(value, str) and not fenced else text}

    def fill(self, fields: Mapping[str, Any]) -> None:
        """Add those of `fields` that the payload lacks. An empty one is absent."""
        lacking = {key: value for key, value in fields.items() if key.strip().lower() not in self._fields}
        self._blank_in_query += [key for key, value in lacking.items() if value == ""]
        self.fix({key: value for key, value in lacking.items() if value != ""})

    def fix(self, fields: Mapping[str, Any]) -> None:
        """Set `fields`, whatever the payload says."""
        self._object |= fields
        self._fields |= {key.strip().lower(): value for key, value in fields.items()}

    @property
    def is_echo(self) -> bool:
        """One of Flowhand's own replies, wired back in. Answering it would never end."""
        inner = self._object.get("payload")
        reply = inner if isinstance(inner, dict) else self._object
        is_result = {"requestId", "ok"} <= reply.keys() and not {"op", *_MESSAGE_FIELDS} & reply.keys()
        return is_result or reply.keys() >= _EVENT_FIELDS

    @property
    def kind(self) -> Kind:
        return "call" if "op" in self._fields else "turn"

    @property
    def language(self) -> str | None:
        language = self._fields.get("language") or self._fields.get("lang")
        return language[:64] if isinstance(language, str) and language.isascii() else None

    @property
    def request_id(self) -> RequestId | None:
        """None also when the id is a bad one, which `body` refuses."""
        given = self._fields.get("requestid")
        return given if is_id(given) else None

    def conversation(self) -> Conversation:
        """The conversation that the payload names. Only a writer to Redis is believed."""
        return Conversation(self._id("userId"), self.session())

    def session(self) -> str:
        return self._id("sessionId")

    def body(self, kind: Kind, *, user: str | None = None, session: str | None = None) -> dict[str, Any]:
        """The valid request, with only the fields that mean something, each under its own name.

        `user` and `session` are given where a topic or a token decides them, and not the payload.
        """
        self._check_syntax(kind)
        self._check_depth(self._object)
        self._id("requestId")
        decided = {"userId": user, "sessionId": session}
        try:
            request = self._call(decided) if kind == "call" else self._chat(decided)
            body = request.model_dump(exclude_defaults=True)
            # JSON can spell half of a surrogate pair, which no UTF-8 can hold.
            json.dumps(body, ensure_ascii=False).encode()
        except ValidationError as error:
            raise _name_the_field(error) from None
        except UnicodeEncodeError:
            raise Failure("invalid_request", "request.not_utf8") from None
        self._check_depth(body)  # Again, as a field may have come as JSON text.
        if isinstance(request, ChatRequest) and request.response_schema is not None:
            check_schema(request.response_schema)
        return body

    def _id(self, field: str) -> str:
        return check_id(field, self._fields.get(field.lower(), DEFAULT_ID))

    def _check_syntax(self, kind: Kind) -> None:
        if self.is_object:
            return
        start = self._text[: self._limits.message_chars]  # Longer text is refused anyway.
        if is_broken_request(start) or (kind == "call" and start.lstrip().startswith("{")):
            raise Failure("invalid_request", "request.broken_json", **place_of_fault(self._text))

    def _check_spelling(self, fields: Iterable[str]) -> None:
        """Refuse a near miss of any of `fields` that is absent. Other unknown names are the sender's own."""
        for field in fields:
            if field.lower() in self._fields:
                continue
            for name, value in self._fields.items():
                if len(name) > 2 * len(field) or not is_near_miss(name, field):
                    continue
                # `lateral` is a near miss too, when it holds true or false.
                if field not in _FLAGS or str(value).strip().lower() in _FLAG_VALUES:
                    given = next(key for key in self._object if key.strip().lower() == name)
                    raise misspelt(given, field)

    def _check_drastic(self, call: type[Call], decided: Mapping[str, str | None]) -> None:
        """Nothing that the sender wrote to narrow such a call may go unheeded."""
        own = [field.alias or name for name, field in call.model_fields.items() if name != "op"]
        given = dict.fromkeys(self._blank_in_query, "") | self._object
        known = {name.lower() for name in (*own, *_CALL_FIELDS)}
        for name in given:
            if name.strip().lower() not in known and name not in call.model_fields:
                raise unknown_field(name, [*own, *_CALL_FIELDS])
        if call is Decide:  # Its proposal's id says all.
            return
        values = {name.strip().lower(): value for name, value in given.items()}
        for field in (*own, *decided):
            if field.lower() not in values:
                continue
            if (value := values[field.lower()]) is None or not str(value).strip():
                raise Failure("invalid_request", "request.empty_field", field=field)
            if decided.get(field) not in (None, str(value)):
                raise Failure("invalid_request", "request.foreign_id", field=field)

    def _chat(self, decided: Mapping[str, str | None]) -> Incoming:
        schema = () if "response_schema" in self._object else ("responseSchema",)
        self._check_spelling([*_FLAGS, *schema, *(field for field in decided if decided[field] is None)])
        message = next((self._fields[name] for name in _MESSAGE_FIELDS if name in self._fields), "")
        if not isinstance(message, str):
            raise Failure("invalid_request", "request.message_not_text")
        if not message.strip():
            raise Failure("invalid_request", "request.empty")
        if len(message) > (limit := self._limits.message_chars):
            raise Failure("too_large", "request.message_too_long", length=len(message), limit=limit)
        return ChatRequest.model_validate(self._object | {"message": message.replace("\r\n", "\n").strip()})

    def _call(self, decided: Mapping[str, str | None]) -> Incoming:
        op = str(self._fields.get("op")).strip().lower().replace("_", "-")
        if op not in CALLS:
            raise Failure("invalid_request", "request.unknown_op", ops=", ".join(CALLS))
        if CALLS[op] in DRASTIC:
            self._check_drastic(CALLS[op], decided)
        return CALLS[op].model_validate(self._object | {"op": op})

    def _check_depth(self, value: dict[str, Any]) -> None:
        if is_deeper(value, self._limits.json_depth):
            raise self._too_deep()

    def _too_deep(self) -> Failure:
        return Failure("too_large", "request.too_deep", limit=self._limits.json_depth)


def check_id(field: str, value: object) -> str:
    if not is_id(value):
        raise Failure("invalid_request", "request.bad_id", field=field, limit=MAX_ID_CHARS)
    return str(value)


def _name_the_field(error: ValidationError) -> Failure:
    fault = error.errors()[0]
    if fault["type"] == "string_unicode":
        return Failure("invalid_request", "request.not_utf8")
    if fault["type"] == "missing":
        return Failure("invalid_request", "request.missing_field", field=".".join(map(str, fault["loc"])))
    field = fault["loc"][0] if fault["loc"] else "request"
    reason = fault["msg"].removeprefix("Value error, ")
    return Failure("invalid_request", "request.bad_field", field=field, reason=reason)
