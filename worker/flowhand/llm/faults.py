"""Why a model did not answer, in the same terms for every provider."""

from langchain_core import exceptions as langchain

from flowhand.errors import Failure

_MAX_DETAIL_CHARS = 2000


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
        """In Ollama's, vLLM's and llama.cpp's words."""
        return any(
            words in self.detail for words in ("not support tools", "enable-auto-tool-choice", "--jinja")
        )

    def failure(self, model: str, detail: str) -> Failure:
        if self.is_auth:
            return Failure("model_auth", "model.auth", model=model, status=self.status)
        cause = f"HTTP {self.status}: {detail}" if self.status else detail
        return Failure("model_unavailable", "model.unavailable", model=model, cause=cause)


def as_fault(error: Exception) -> ModelFault:
    """Providers' clients keep the HTTP status in `status_code` or `code`, on the error or on its cause."""
    if isinstance(error, ModelFault):
        return error
    codes = [
        getattr(each, name, None) for each in (error, error.__cause__) for name in ("status_code", "code")
    ]
    status = next((code for code in codes if isinstance(code, int) and code >= 400), None)
    if status is None and isinstance(error, langchain.ModelAuthenticationError):
        status = 401
    headers = getattr(getattr(error, "response", None), "headers", None) or {}
    return ModelFault(str(error) or type(error).__name__, status, retry_after(headers.get("retry-after")))


def retry_after(header: str | None) -> float | None:
    return float(header) if header and header.replace(".", "", 1).isdecimal() else None
