"""Why a model did not answer, in the same terms for every provider."""

import re
import time
from email.utils import mktime_tz, parsedate_tz

from aiohttp.http import HttpProcessingError
from langchain_core import exceptions as langchain

from flowhand.errors import Failure

NOT_AN_API = "this is no model's API. Does the base URL end in /v1?"
NO_TOOLS = "the model does not support tools"

_MAX_DETAIL_CHARS = 65_536
_RETRY_DELAY = re.compile(r"""retryDelay['"]: ?['"]([0-9]{1,6}(?:\.[0-9]{1,9})?)s""")
# In Ollama's, vLLM's, llama.cpp's, DeepSeek's and OpenRouter's words.
_NO_TOOLS = (
    "not support tools",
    "enable-auto-tool-choice",
    "--jinja",
    "not support function calling",
    "that support tool use",
)
# Ollama and llama.cpp refuse a schema with a 500, and OpenRouter with a 404 or within the stream.
_NO_SCHEMA = ("schema", "grammar", "response_format", "structured output")
# Not "quota" or "billing" alone: Google's limit for one minute, which passes, speaks of both.
_SPENT = re.compile(
    r"insufficient[ _](quota|balance|credits)|credit[ _]balance|credits are depleted|billing_(error|hard|not)"
    r"|(spend|spending|usage)[ _](limit|cap)|budget[ _](has been )?exceeded|exceeded ?budget"
    r"|key limit exceeded|(requests|tokens|models)-?per-?(model-?per-?)?day",
    re.IGNORECASE,
)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|supported api model names|(invalid|unknown|not a valid|no such) model"
    r"|\bmodels?\b.{0,120}?(not found|not exist|no longer (available|supported)|decommissioned|retired"
    r"|been deprecated|shut down)",
    re.IGNORECASE,
)
_NO_CONNECTION = ("ConnectionTimeoutError", "ConnectTimeout", "ConnectError", "ClientConnectorError")
_REFUSING = "unsupported|not support|n't support|deprecated|not allowed|unknown|unrecognized|only the default"


class ModelFault(Exception):
    def __init__(self, detail: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.detail = detail[:_MAX_DETAIL_CHARS]
        self.status = status
        self.retry_after = retry_after
        self.is_unreachable = False

    @property
    def is_auth(self) -> bool:
        if self.is_spent or self.is_unknown_model:
            return False
        # Google answers a wrong key with a 400.
        return self.status in (401, 403) or (self.status == 400 and "API key" in self.detail)

    @property
    def is_spent(self) -> bool:
        """The account's credit, budget or quota for the day is used up, which waiting does not cure."""
        return self.status == 402 or (
            self.status in (None, 400, 403, 429) and bool(_SPENT.search(self.detail))
        )

    @property
    def is_unknown_model(self) -> bool:
        if self.detail == NOT_AN_API or self.rejects_tools or self.wants_responses_api:
            return False
        if self.status == 400 and "API key" in self.detail:
            return False
        if self.status in (404, 410):
            return "model" in self.detail.lower()
        return self.status in (400, 403, 422) and bool(_UNKNOWN_MODEL.search(self.detail))

    @property
    def is_busy(self) -> bool:
        return self.status == 429 and not self.is_spent

    @property
    def may_pass(self) -> bool:
        if self.is_spent:
            return False
        return self.status is None or self.status in (408, 409) or self.status >= 500 or self.is_busy

    @property
    def rejects_tools(self) -> bool:
        return any(words in self.detail.lower() for words in _NO_TOOLS)

    @property
    def wants_responses_api(self) -> bool:
        said = self.detail.lower()
        return any(words in said for words in ("v1/responses", "responses api", "not a chat model"))

    def refuses(self, field: str) -> bool:
        """Whether the server says that it takes no such field. An error may also quote a prompt or a tool."""
        name = rf"\b{field}\b"
        pattern = rf"({_REFUSING}).{{0,40}}{name}|{name}.{{0,40}}({_REFUSING})"
        return self.status in (None, 400, 422) and bool(re.search(pattern, self.detail, re.IGNORECASE))

    @property
    def may_reject_schema(self) -> bool:
        """Every server takes another subset of JSON Schema, and refuses the rest in words of its own."""
        if self.is_spent or (self.is_unknown_model and not self._names_schema):
            return False
        if self.status in (400, 422):
            return not self.is_auth
        return not (self.is_auth or self.is_busy) and self._names_schema

    @property
    def _names_schema(self) -> bool:
        return any(word in self.detail.lower() for word in _NO_SCHEMA)

    def failure(self, model: str, detail: str, others: str = "") -> Failure:
        """`others` names the models that the server has."""
        if self.is_auth:
            return Failure("model_auth", "model.auth", model=model, status=self.status)
        cause = f"HTTP {self.status}: {detail}" if self.status else detail
        if self.is_spent:
            key = "model.spent"
        elif self.is_unknown_model:
            key = "model.unknown_choose" if others else "model.unknown"
        else:
            key = "model.no_connection" if self.is_unreachable else "model.unavailable"
        return Failure("model_unavailable", key, model=model, cause=cause, others=others)


def as_fault(error: Exception) -> ModelFault:
    """Providers' clients keep the HTTP status in `status_code` or `code`, on the error or on its cause."""
    if isinstance(error, ModelFault):
        return error
    # aiohttp gives a body that was cut off the code 400, which no server sent.
    sources = [each for each in (error, error.__cause__) if not isinstance(each, HttpProcessingError)]
    codes = [getattr(each, name, None) for each in sources for name in ("status_code", "code")]
    status = next((code for code in codes if isinstance(code, int) and code >= 400), None)
    if status is None and isinstance(error, langchain.ModelAuthenticationError):
        status = 401
    responses = (getattr(each, "response", None) for each in (error, error.__cause__))
    headers = next(filter(None, (getattr(each, "headers", None) for each in responses)), None)
    detail = str(error) or type(error).__name__
    fault = ModelFault(
        detail, status, retry_after(headers and headers.get("retry-after")) or retry_delay(detail)
    )
    # Each client has classes of its own for these, and they agree only in their names.
    fault.is_unreachable = any(type(each).__name__ in _NO_CONNECTION for each in (error, error.__cause__))
    return fault


def retry_after(header: str | None) -> float | None:
    """The header holds seconds or a date."""
    if not header:
        return None
    if header.replace(".", "", 1).isdecimal():
        return float(header)
    date = parsedate_tz(header)
    return mktime_tz(date) - time.time() if date else None


def retry_delay(error: str) -> float | None:
    """Google says how long to wait in the error, not in a header."""
    found = _RETRY_DELAY.search(error)
    return float(found[1]) if found else None
