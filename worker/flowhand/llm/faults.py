"""Why a model did not answer, in the same terms for every provider."""

import re
import time
from email.utils import mktime_tz, parsedate_tz

from aiohttp.http import HttpProcessingError
from langchain_core import exceptions as langchain

from flowhand.errors import Failure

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


class ModelFault(Exception):
    def __init__(self, detail: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.detail = detail[:_MAX_DETAIL_CHARS]
        self.status = status
        self.retry_after = retry_after

    @property
    def is_auth(self) -> bool:
        # Google answers a wrong key with a 400.
        return self.status in (401, 403) or (self.status == 400 and "API key" in self.detail)

    @property
    def is_busy(self) -> bool:
        """OpenAI also sends a 429 for an account with no credit, which waiting does not cure."""
        return self.status == 429 and "insufficient_quota" not in self.detail

    @property
    def may_pass(self) -> bool:
        return self.status is None or self.status in (408, 409) or self.status >= 500 or self.is_busy

    @property
    def rejects_tools(self) -> bool:
        return any(words in self.detail.lower() for words in _NO_TOOLS)

    @property
    def may_reject_schema(self) -> bool:
        """Every server takes another subset of JSON Schema, and refuses the rest in words of its own."""
        if self.status in (400, 422):
            return not self.is_auth
        return not (self.is_auth or self.is_busy) and any(word in self.detail.lower() for word in _NO_SCHEMA)

    def failure(self, model: str, detail: str) -> Failure:
        if self.is_auth:
            return Failure("model_auth", "model.auth", model=model, status=self.status)
        cause = f"HTTP {self.status}: {detail}" if self.status else detail
        return Failure("model_unavailable", "model.unavailable", model=model, cause=cause)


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
    return ModelFault(
        detail, status, retry_after(headers and headers.get("retry-after")) or retry_delay(detail)
    )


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
