import signal
import subprocess
import sys

import pytest

from flowhand.errors import SetupError
from flowhand.local import programs
from flowhand.local.cache import provide
from tests.support.servers import CACHE
from tests.support.stack import offline

BUILDER = """
import sys
from pathlib import Path
from flowhand.local.cache import provide

def build(folder):
    (folder / "half").touch()
    print("building", flush=True)
    sys.stdin.readline()
    (folder / "whole").touch()

print(sorted(path.name for path in provide(Path("thing"), build).iterdir()))
"""


def builder():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", BUILDER], text=True, **pipes)


def test_a_second_process_waits_and_builds_nothing():
    with builder() as first:
        assert first.stdout.readline() == "building\n"
        with builder() as second:
            assert "Waiting" in second.stderr.readline()
            first.communicate("\n")
            assert second.communicate()[0] == "['half', 'whole']\n"


def test_a_killed_download_is_never_taken_for_a_whole_one(tmp_path):
    with builder() as killed:
        killed.stdout.readline()
        killed.send_signal(signal.SIGKILL)
    folder = provide(tmp_path / "thing", lambda partial: (partial / "new").touch())
    assert [path.name for path in folder.iterdir()] == ["new"]


def test_a_cache_that_cannot_be_written_names_the_setting(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="FLOWHAND_CACHE_DIR"):
        provide(tmp_path / "file/thing", print)


@pytest.mark.parametrize(("version", "is_used"), [("7.0.15", True), ("6.2.14", False)])
def test_a_redis_on_path_is_used_unless_it_is_too_old(tmp_path, monkeypatch, version, is_used):
    own = tmp_path / "redis-server"
    own.write_text(f"#!/bin/sh\necho 'Redis server v={version} sha=0'\n")
    own.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert programs.redis(CACHE) == (own if is_used else programs.VALKEY.fetch(CACHE))


def test_macos_is_told_the_brew_command(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    with pytest.raises(SetupError, match="brew install mosquitto"):
        programs.mosquitto(tmp_path)


def test_a_failed_download_gives_one_line_and_leaves_no_program(tmp_path, monkeypatch):
    for name, value in offline().items():
        monkeypatch.setenv(name, value)
    with pytest.raises(SetupError, match=r"^Could not download Valkey: .+ set FLOWHAND_REDIS_URL\.$"):
        programs.VALKEY.fetch(tmp_path)
    assert [path.name for path in (tmp_path / "programs").iterdir()] == ["valkey-server.lock"]
