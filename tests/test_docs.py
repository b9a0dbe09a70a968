"""The manual, held against the code."""

import ast
import json
import re
from pathlib import Path

from platformdirs.unix import Unix

from flowhand import shipped
from flowhand.default_models import DEFAULT_MODELS
from flowhand.llm.addresses import URL_VARIABLES
from flowhand.settings import Settings, variable_name

ROOT = shipped.DEPLOY.parent


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


def written(default):
    if default in (None, ()):
        return "none"
    if isinstance(default, Path):
        return f"`~/{default.relative_to(Path.home())}`"
    return f"`{','.join(default) if isinstance(default, tuple) else json.dumps(default).strip(chr(34))}`"


def test_configuration_has_each_setting_with_its_default_and_no_other(monkeypatch):
    monkeypatch.setattr("platformdirs.PlatformDirs", Unix)
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    defaults = {
        variable_name(name): written(field.get_default(call_default_factory=True))
        for name, field in Settings.model_fields.items()
    }
    assert dict(re.findall(r"^\| `(\w+)` \| (.*?) \|", page("reference/configuration"), re.M)) == defaults


def test_models_has_each_provider():
    text = page("reference/models")
    for provider, model in DEFAULT_MODELS.items():
        redirects = ", ".join(f"`{name}`" for name in URL_VARIABLES[provider])
        assert f"| `{provider}` | `{provider.upper()}_API_KEY` | `{model}` | {redirects} |" in text


def test_troubleshooting_quotes_only_real_messages(locales):
    messages = list(locales.english.messages.values())
    for path in (ROOT / "worker").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.JoinedStr):
                messages.append(
                    "".join(p.value if isinstance(p, ast.Constant) else "{}" for p in node.values)
                )
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                messages.append(node.value)
    said = re.sub(r"\{+\w*\}+", "…", "\n".join(messages))
    symptoms = " ".join(re.findall(r"^\| (.*?) \|", page("how-to/troubleshooting"), re.M))
    quotes = re.findall(r'"(.*?)"', symptoms)
    assert quotes and [quote for quote in quotes if quote not in said] == []
