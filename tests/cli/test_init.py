import json
import os
import pty
import subprocess
from pathlib import Path

import pytest
from dotenv import dotenv_values

from flowhand.local import programs, servers
from flowhand.local.data_folder import DataFolder
from tests.support.servers import CACHE, free_port
from tests.support.stack import FLOWHAND, data_folder, flowhand

PASSWORD = "p@ss/w#rd ${HOME}'"


@pytest.fixture
def locked_broker():
    """The address of a broker on which `flowhand` logs in with PASSWORD."""
    folder = data_folder()
    state = {"ports": {"mosquitto": free_port()}, "passwords": {"mqtt-flowhand": PASSWORD}}
    (folder / "stack.json").write_text(json.dumps(state))
    child, port = servers.mosquitto(programs.mosquitto(CACHE), DataFolder(folder), "flowhand")
    with child:
        yield f"127.0.0.1:{port}"


def broker_node():
    return next(node for node in json.loads(Path("flowhand-chat.json").read_text()) if "clientid" in node)


def test_piped_answers_are_tried_and_written(locked_broker, redis_server, provider):
    Path(".env").write_text("# mine\nOTHER=1\nFLOWHAND_REDIS_URL=redis://127.0.0.1:1\n")
    answers = [f"\ufeff {locked_broker} ", "flowhand", PASSWORD, redis_server.url, ""]
    answers += ["OpenAI:scripted", provider.url, "sk-typed-key"]
    result = flowhand("init", stdin="\r\n".join(answers))

    assert result.returncode == 0, result
    assert [line.split()[1] for line in result.stdout.splitlines() if line.startswith("ok")] == [
        "broker",
        "Redis",
        "model",
    ]
    assert Path(".env").read_text().startswith(f"# mine\nOTHER=1\nFLOWHAND_REDIS_URL={redis_server.url}\n")
    assert Path(".env").stat().st_mode & 0o777 == 0o600
    assert dotenv_values(".env")["OPENAI_API_KEY"] == "sk-typed-key"
    assert "{broker}:{port}".format(**broker_node()) == locked_broker
    for shown in (result.stdout + result.stderr, Path("flowhand-chat.json").read_text()):
        assert "p@ss" not in shown and "p%40ss" not in shown and "sk-typed-key" not in shown

    before = Path(".env").read_text()
    again = flowhand("init", stdin="\n" * 10)
    assert (again.returncode, Path(".env").read_text()) == (0, before)
    assert "p%40ss" not in again.stdout


def test_flags_need_no_answers(broker):
    result = flowhand("init", "--yes", "--mqtt-url", broker.url, "--user", "anna", FLOWHAND_TOPIC_PREFIX="ai")
    assert result.returncode == 0, result
    assert dotenv_values(".env") == {"FLOWHAND_MQTT_URL": broker.url}
    flow = Path("flowhand-chat.json").read_text()
    assert flow.count("ai/chat/anna") == 2
    assert "flowhand/chat" not in flow


def test_a_part_that_fails_is_named_and_still_written():
    url = f"mqtt://127.0.0.1:{free_port()}"
    result = flowhand("init", "--mqtt-url", url)
    assert result.returncode == 1
    assert f"FAILED broker    {url} does not answer" in result.stdout
    assert dotenv_values(".env") == {"FLOWHAND_MQTT_URL": url}


def test_an_answer_that_is_no_url_writes_nothing():
    result = flowhand("init", stdin="http://127.0.0.1\n")
    assert result.returncode == 1
    assert result.stderr.startswith("flowhand: FLOWHAND_MQTT_URL: must look like mqtt://host:port")
    assert not Path(".env").exists()


def test_at_a_terminal_a_wrong_password_can_be_typed_again_unseen(locked_broker):
    keyboard, terminal = pty.openpty()
    script = [("MQTT broker", locked_broker), ("user name", "flowhand"), ("Its password: ", "mistyped")]
    script += [("Change it?", "y"), ("MQTT broker", ""), ("user name", ""), ("Its password", PASSWORD)]
    script += [("Redis, such", ""), ("Node-RED, such", ""), ("Model", ""), ("Next, run", "")]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    screen = ""
    with (
        subprocess.Popen([*FLOWHAND, "init"], start_new_session=True, **streams) as process,
        os.fdopen(keyboard, "r+b", buffering=0) as user,
    ):
        os.close(terminal)
        for prompt, answer in script:
            start = len(screen)
            while prompt not in screen[start:]:
                screen += user.read(4096).decode()
            user.write(f"{answer}\n".encode())
        assert process.wait() == 0
    assert "refused the login" in screen
    assert "mistyped" not in screen and PASSWORD not in screen
