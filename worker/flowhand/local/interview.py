"""The questions of `flowhand init`. Each part is tried as soon as it is known."""

import asyncio
import os
import sys
from collections.abc import Callable
from getpass import getpass

from flowhand.default_models import DEFAULT_MODELS
from flowhand.errors import SetupError
from flowhand.local import checks
from flowhand.settings import Settings, load_settings, variable_name
from flowhand.urls import login_of, public, with_login


def _settings_with(variables: dict[str, str]) -> Settings:
    """The settings as they will be once these variables are in `.env`."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        return load_settings(stack=False)
    finally:
        os.environ.clear()
        os.environ.update(before)


class Interview:
    def __init__(self, flags: dict[str, str], *, ask: bool) -> None:
        self.settings = _settings_with({})
        self._answers: dict[str, str] = {}
        self._flags = dict(flags)
        self._may_ask = ask

    @property
    def variables(self) -> dict[str, str]:
        return {variable_name(field): value for field, value in self._answers.items()}

    @property
    def overridden(self) -> list[str]:
        return [
            name for name, value in self.variables.items() if os.environ.get(name) not in (None, "", value)
        ]

    def run(self) -> bool:
        """Whether every part that was named works."""
        if self._may_ask:
            print("Enter keeps what is in brackets. `flowhand up` starts each part that you leave empty.\n")
        parts = [
            (self._broker, checks.broker),
            (self._redis, checks.redis),
            (self._node_red, checks.node_red),
            (self._model, checks.model),
        ]
        outcomes = [self._settle(questions, check) for questions, check in parts]
        return all(outcomes)

    def _settle(self, questions: Callable[[], bool], check: checks.Check) -> bool:
        can_repeat = self._may_ask and sys.stdin.isatty()
        while True:
            try:
                if not questions():
                    return True
            except SetupError as error:
                if not can_repeat:
                    raise
                print(error)
                continue
            print(result := asyncio.run(check(self.settings)))
            if result.state != "failed":
                return True
            if not can_repeat or not self._read("Change it? [y/N]").lower().startswith("y"):
                return False

    def _broker(self) -> bool:
        before = self.settings.mqtt_url
        if not (url := self._url("mqtt_url", "MQTT broker, such as mqtt://host:1883", "mqtt")):
            return False
        user, password = login_of(url)
        login_was_typed = password and url != before
        if not login_was_typed and (user := self._answer("Its user name", user)):
            changed = with_login(url, user, self._secret("Its password", password) or password)
            if changed != url:
                self._set("mqtt_url", changed)
        return True

    def _redis(self) -> bool:
        return bool(self._url("redis_url", "Redis, such as redis://:password@host:6379", "redis"))

    def _node_red(self) -> bool:
        if not self._url("nodered_url", "Node-RED, such as http://host:1880", "http"):
            return False
        if user := self._answer("Its user name", self.settings.nodered_username):
            self._set("nodered_username", user)
            self._set("nodered_password", self._secret("Its password", self.settings.nodered_password))
        return True

    def _model(self) -> bool:
        question = f"Model: {', '.join(DEFAULT_MODELS)}, or provider:model"
        named = self._flags.pop("model", None) or self._answer(question, self.settings.default_model)
        provider, _, name = (part.strip() for part in named.partition(":"))
        provider = provider.lower()
        if named and not name and provider not in DEFAULT_MODELS:
            raise SetupError(f"Write the model as provider:model. For a server of your own: openai:{named}")
        if named:
            self._set("model", f"{provider}:{name or DEFAULT_MODELS[provider]}")
        if provider == "openai" or "model_base_url" in self._flags:
            self._url("model_base_url", "Its base URL, if not OpenAI's, such as http://host:11434/v1", "http")
        if provider in DEFAULT_MODELS:
            self._set(
                f"{provider}_api_key", self._secret("Its API key", self.settings.provider_key(provider))
            )
        return self.settings.has_model

    def _url(self, field: str, question: str, scheme: str) -> str:
        known: str = getattr(self.settings, field) if field in self.settings.model_fields_set else ""
        shown = public(known) if known else ""
        given = (self._flags.pop(field, None) or self._answer(question, shown)).strip()
        if given == shown:
            return known
        url = given if "://" in given else f"{scheme}://{given}"
        # An address copied from the browser ends in the editor's own #flow/<id>.
        self._set(field, url.partition("#flow")[0] if field == "nodered_url" else url)
        return str(getattr(self.settings, field))

    def _set(self, field: str, value: str) -> None:
        if value:
            self.settings = _settings_with(self.variables | {variable_name(field): value})
            self._answers[field] = value

    def _answer(self, question: str, known: str | None) -> str:
        return self._read(f"{question} [{known}]" if known else question) or known or ""

    def _secret(self, question: str, known: object = None) -> str:
        return self._read(f"{question} [as before]" if known else question, hidden=True)

    def _read(self, question: str, *, hidden: bool = False) -> str:
        if not self._may_ask:
            return ""
        at_terminal = sys.stdin.isatty()
        try:
            line = getpass(f"{question}: ") if hidden and at_terminal else input(f"{question}: ")
        except EOFError:
            line, self._may_ask = "", False
        if not at_terminal:
            print()
        return line.removeprefix("\ufeff").strip()
