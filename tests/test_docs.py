"""The manual, held against the code."""

import ast
import json
import re
import tomllib
from pathlib import Path
from typing import get_args

from platformdirs.unix import Unix

from flowhand import shipped
from flowhand.cli.main import COMMANDS
from flowhand.default_models import DEFAULT_MODELS
from flowhand.flows.sketch.kinds import KINDS
from flowhand.intent.routes import Route
from flowhand.llm.addresses import URL_VARIABLES
from flowhand.settings import Settings, variable_name
from flowhand.tools.built_in import declarations

ROOT = shipped.DEPLOY.parent


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


def first_cells(text):
    """The names in the first column of each row of a text's tables."""
    return [re.findall(r"`([^`]+)`", cell) for cell in re.findall(r"^\| (`[^|]+)\|", text, re.M)]


def section(name, title):
    return re.search(rf"^## {title}\n(.*?)(?=^#|\Z)", page(name), re.M | re.S)[1]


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


def test_tools_has_each_tool_with_its_parameters_and_marks_those_served_over_mcp():
    text = page("reference/tools")
    assert set(re.findall(r"`([\w-]+)` \*", text)) == {
        name for name, tool in declarations().items() if tool.for_agents
    }
    for name, tool in declarations().items():
        words = [name, *tool.definition(Settings())["parameters"].get("properties", ())]
        assert [word for word in words if f"`{word}`" not in text] == []


def test_building_has_each_step_and_no_other():
    assert {
        name for row in first_cells(page("reference/steps").partition("\n## Conditions")[0]) for name in row
    } == {
        "do",
        *KINDS,
    }


def test_commands_has_each_command_and_no_other():
    assert set(re.findall(r"`flowhand (\w+)", page("reference/commands"))) == set(COMMANDS)


def test_architecture_has_each_route_and_the_layers_in_their_order():
    routes = first_cells(section("reference/architecture", "The way of a turn"))
    assert sorted(routes) == sorted([route.__name__] for route in get_args(Route))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    layers = project["tool"]["importlinter"]["contracts"][0]["layers"]
    assert first_cells(section("reference/architecture", "Code")) == [
        re.findall(r"\w+", layer) for layer in layers
    ]


def test_the_files_and_modules_that_the_manual_names_exist():
    text = "".join(path.read_text("utf-8") for path in [ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/**/*.md")])
    names = re.findall(r"`((?:deploy|tests|docs|worker)/[\w./-]+|[\w/]+/\w+\.(?:py|txt|js))`", text)
    names += [module.replace(".", "/") + ".py" for module in re.findall(r"python -m (tests[\w.]+)", text)]
    folders = (ROOT, ROOT / "worker/flowhand")
    assert names and [name for name in names if not any((each / name).exists() for each in folders)] == []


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
