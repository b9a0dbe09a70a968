"""Real Mosquitto, Redis and Node-RED on free loopback ports."""

import contextlib
import getpass
import itertools
import json
import os
import random
import signal
import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import platformdirs

from flowhand.local import programs

CACHE = Path(os.environ.get("FLOWHAND_CACHE_DIR") or platformdirs.user_cache_path("flowhand"))


def _ports():
    """Below those that outgoing connections take, and apart from those of the other test processes."""
    own = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    ports = range(20_000 + own, 30_000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
    return itertools.cycle(random.SystemRandom().sample(ports, len(ports)))


_PORTS = _ports()


def free_port():
    """It stays free while a slow server starts, which one that the kernel picks does not."""
    while True:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", port := next(_PORTS)))
            return port


class Server:
    """A child process that can be stopped, killed and started again on the same port and data."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.command = []
        self.variables = None
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def launch(self):
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(self.command, stdout=log, stderr=log, cwd=self.folder, env=self.variables)

    def start(self):
        self.process = self.launch()
        deadline = time.monotonic() + 120
        while not self.answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop(signal.SIGKILL)
                raise RuntimeError(f"{self.command[0]} did not start:\n{self.log}")
            time.sleep(0.02)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.wait(30)

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Mosquitto(Server):
    def __init__(self, folder, extra="", anonymous=True):
        super().__init__(folder)
        (self.folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\nallow_anonymous {str(anonymous).lower()}\nset_tcp_nodelay true\n"
            "max_inflight_messages 200\nmax_queued_messages 100000\n"
            f"persistence true\npersistence_location {self.folder}/\n"
            f"listener {self.port} 127.0.0.1\n{extra}\n"
        )
        self.command = [str(programs.mosquitto(CACHE)), "-c", "mosquitto.conf"]
        self.url = f"mqtt://127.0.0.1:{self.port}"


class Redis(Server):
    def __init__(self, folder, *extra):
        super().__init__(folder)
        self.command = [str(programs.redis(CACHE)), "--port", str(self.port), "--bind", "127.0.0.1"]
        self.command += ["--appendonly", "yes", "--save", "", *extra]
        self.url = f"redis://127.0.0.1:{self.port}"


class NodeRed(Server):
    """`settings` become its settings.js. `flows` are running when it has started."""

    def __init__(self, folder, major=5, flows=(), **settings):
        super().__init__(folder)
        settings = {
            "uiHost": "127.0.0.1",
            "uiPort": self.port,
            "flowFile": "flows.json",
            "credentialSecret": "only for tests",
            "telemetry": {"enabled": False},
            "externalModules": {"autoInstall": False},
            **settings,
        }
        (self.folder / "settings.js").write_text(f"module.exports = {json.dumps(settings)}")
        (self.folder / "flows.json").write_text(json.dumps(list(flows)))
        self.command = [
            *programs.node_red(CACHE, major),
            "--userDir",
            str(self.folder),
            "-s",
            "./settings.js",
        ]
        self.url = f"http://127.0.0.1:{self.port}{settings.get('httpAdminRoot', '').rstrip('/')}"

    def answers(self):
        try:
            with urllib.request.urlopen(f"{self.url}/auth/login", timeout=5):
                return True
        except urllib.error.HTTPError as error:
            error.close()
            return False
        except OSError:
            return False
