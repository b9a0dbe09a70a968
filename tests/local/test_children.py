import contextlib
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from flowhand.errors import SetupError
from flowhand.local.children import Child, Group, bare_environment, serve
from tests.support.servers import free_port
from tests.support.stack import survivors

LISTENER = "import socket, sys; s = socket.create_server(('127.0.0.1', int(sys.argv[1]))); s.accept()"
STUBBORN = ["/bin/sh", "-c", "trap '' TERM; sleep 600 & echo $!; wait"]


def python(tmp_path, code, *arguments):
    return Child("The server", [sys.executable, "-c", code, *arguments], tmp_path / "server.log", {})


def test_stopping_ends_what_the_child_started():
    group = Group(["/bin/sh", "-c", "sleep 600 & echo $!; wait"], stdout=subprocess.PIPE)
    with group, group.process.stdout as output:
        grandchild = psutil.Process(int(output.readline()))
    assert survivors([grandchild]) == []


def test_a_killed_parent_leaves_nothing_even_if_the_child_ignores_sigterm():
    code = f"from flowhand.local.children import Group; group = Group({STUBBORN}); group.process.wait()"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    assert len(family) == 3
    assert survivors(family) == []


def test_a_busy_port_is_stepped_aside_from_and_never_connected_to(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as other:
        busy = other.getsockname()[1]
        child, port = serve(lambda port: python(tmp_path, LISTENER, str(port)), busy)
        with child:
            assert port > busy
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_a_port_taken_at_the_last_moment_is_stepped_aside_from(tmp_path):
    tried = []
    with contextlib.ExitStack() as cleanup:

        def start(port):
            if not tried:
                cleanup.enter_context(socket.create_server(("127.0.0.1", port)))
            tried.append(port)
            return python(tmp_path, LISTENER, str(port))

        child, port = serve(start, free_port())
        child.stop()
    assert tried == [tried[0], port]


def test_a_server_that_fails_to_start_gives_its_cause_in_one_line(tmp_path):
    code = "print('starting'); print('Error: the disk is full'); print('bye'); raise SystemExit(3)"
    with pytest.raises(SetupError) as caught:
        serve(lambda _: python(tmp_path, code), free_port())
    assert "The server stopped with status 3: Error: the disk is full." in str(caught.value)
    assert str(caught.value).endswith("server.log")
    assert "\n" not in str(caught.value)


def test_a_killed_server_points_to_memory(tmp_path):
    with python(tmp_path, LISTENER, "0") as child:
        child.process.send_signal(signal.SIGKILL)
        child.process.wait()
        with pytest.raises(SetupError, match="too little memory"):
            child.check()


def test_a_program_that_cannot_run_is_named(tmp_path):
    with pytest.raises(SetupError, match="absent cannot be run"):
        Group([tmp_path / "absent"])


def test_servers_get_no_key_whatever_its_name(monkeypatch):
    for name in ("OPENAI_API_KEY", "PLANT_LLM", "HF_TOKEN"):
        monkeypatch.setenv(name, "a-secret")
    assert "a-secret" not in bare_environment().values()
    assert "PATH" in bare_environment()
