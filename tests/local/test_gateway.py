import re
from pathlib import Path
from types import SimpleNamespace

import pytest

import flowhand
from flowhand.local import gateway, summary
from flowhand.local.data_folder import DataFolder
from flowhand.local.stack import Stack
from flowhand.settings import Settings


def test_the_gateway_is_handed_each_setting_that_its_code_reads():
    package = Path(flowhand.__file__).parent
    files = [path for path in package.glob("gateway/*.py") if not path.name.startswith("mcp")]
    files += [package / name for name in ("queue/inboxes.py", "queue/budget.py", "store/client.py")]
    read = {name for path in files for name in re.findall(r"settings\.(\w+)", path.read_text())}
    assert read & set(Settings.model_fields) | {"http_tokens"} == set(gateway.FIELDS)


@pytest.mark.parametrize("terminal", [True, False])
def test_only_a_terminal_is_shown_the_owners_token(monkeypatch, tmp_path, terminal):
    stack = Stack(Settings(), data := DataFolder(tmp_path))
    stack.gateway_url = "http://127.0.0.1:8780"
    monkeypatch.setattr("sys.stdout.isatty", lambda: terminal)
    said = summary.describe(
        stack, SimpleNamespace(node_red=True, mosquitto=True, model=None, no_sandbox=None), "127.0.0.1"
    )
    assert (f"{stack.gateway_url}/#token={gateway.owners_token(data)}" in said) == terminal
    assert (gateway.owners_token(data) in said) == terminal
    assert gateway.sidebars_token(data) not in said
