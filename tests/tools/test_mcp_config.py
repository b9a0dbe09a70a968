import json
import re
import sys
from pathlib import Path

import pytest

from flowhand.errors import SetupError
from flowhand.redaction import PLACEHOLDER, Redactor
from flowhand.settings import Settings
from flowhand.tools import mcp_config

DOCS = Path(__file__).parents[2] / "docs"


def load(content, redactor=None):
    path = Path("conf/mcp.json").absolute()
    path.parent.mkdir(exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps({"mcpServers": content})).encode())
    return mcp_config.load(Settings(mcp_config=path), redactor or Redactor())


@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: f"```json\n{text}```",
        lambda text: text.replace("mcpServers", "servers").replace('"command"', '"Command"'),
    ],
)
def test_the_documented_file_takes_variables_from_the_environment_and_dotenv(monkeypatch, saved):
    monkeypatch.setenv("HISTORIAN_TOKEN", "h7Kq20xPw")
    Path(".env").write_text("TICKETS_TOKEN=t9Lm41zRb\n")
    redactor = Redactor()
    section = (DOCS / "how-to/mcp.md").read_text().partition("## Using other servers")[2]
    servers = load(saved(re.search(r"```json\n(.*?)```", section, re.S)[1]), redactor)
    assert (servers["historian"].command, servers["historian"].env) == (
        "node",
        {"HISTORIAN_TOKEN": "h7Kq20xPw"},
    )
    assert servers["tickets"].headers == {"Authorization": "Bearer t9Lm41zRb"}
    assert redactor.text("h7Kq20xPw, t9Lm41zRb") == f"{PLACEHOLDER}, {PLACEHOLDER}"


def test_secrets_are_learnt_and_ordinary_values_are_not():
    redactor = Redactor()
    env = {
        "API_KEY": "k3Jd81mQz",
        "DB": "a81kd0Pw7Lm3xVbZq55t",
        "SITE": "plant-north-2",
        "PORT": 1880,
        "ON": True,
    }
    remote = {"url": "http://127.0.0.1/", "headers": {"Authorization": "Bearer b5Tn62wYc"}}
    servers = load({"a": {"command": "x", "env": env}, "b": remote}, redactor)
    assert (servers["a"].env["PORT"], servers["a"].env["ON"]) == ("1880", "true")
    masked = redactor.text("k3Jd81mQz a81kd0Pw7Lm3xVbZq55t b5Tn62wYc plant-north-2 1880")
    assert masked.split() == [PLACEHOLDER] * 3 + ["plant-north-2", "1880"]


def test_defaults_a_relative_folder_and_a_disabled_server():
    off = {"command": "${NOT_SET}", "disabled": True}
    servers = load({"a": {"command": "${NOT_SET:-uvx}", "cwd": "data"}, "off": off})
    assert list(servers) == ["a"]
    assert (servers["a"].command, servers["a"].cwd) == ("uvx", str(Path("conf/data").absolute()))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('{"mcpServers": {\n"a": {"command": "x",}}}', "line 2: not valid JSON"),
        ('{"mcpServers": {\n\n"a": {"args": []}}}', 'line 3: mcpServers.a: give either "command" or "url"'),
        ('{"a": {"command": "x"}}', "mcpServers: Field required"),
        ({"a": {"type": "sse", "url": "http://127.0.0.1/sse"}}, "streamable HTTP"),
        ({"a": {"command": "x", "args": ["${NOT_SET}"]}}, "the server a needs the variable NOT_SET"),
        (
            {"a": {"url": "http://127.0.0.1", "headers": {"Key": "Bearer\u00a0x"}}},
            "the header Key of the server a",
        ),
        ({"a": {"url": "http://127.0.0.1", "headers": {"Key": "x\ny"}}}, "a line break"),
    ],
)
def test_a_broken_file_is_named_with_the_cause(content, said):
    with pytest.raises(SetupError, match=rf"mcp\.json.*{re.escape(said)}"):
        load(content)


@pytest.mark.parametrize(("file", "first"), [("plc.js", ["node"]), ("plc.PY", [sys.executable]), ("plc", [])])
def test_mcp_server_path_is_run_by_its_ending(monkeypatch, file, first):
    monkeypatch.setenv("MCP_SERVER_PATH", file)
    server = mcp_config.load(Settings(), Redactor())["plc"]
    assert [server.command, *server.args] == [*first, str(Path(file).absolute())]
    monkeypatch.setenv("MCP_TOOLS_ENABLED", "false")
    assert mcp_config.load(Settings(), Redactor()) == {}
