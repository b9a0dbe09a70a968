"""Finds the servers' programs: on PATH, or else conda-forge's build in the user's cache."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from flowhand.errors import SetupError
from flowhand.local.cache import download, provide, say, working
from flowhand.local.children import Group, last_words

NODE_RED_MAJOR = 5


@dataclass(frozen=True)
class Package:
    title: str
    spec: str
    folder: str
    program: str
    instead: str

    def fetch(self, cache: Path) -> Path:
        prefix = cache.absolute() / "programs" / self.folder

        def install(partial: Path) -> None:
            say(f"Downloading {self.title}")
            remedy = f"Check the connection and start again, or {self.instead}."
            download(self.title, remedy, "conda", self.spec, partial, prefix, cache / "packages")

        return provide(prefix, install) / self.program


MOSQUITTO = Package(
    "Mosquitto",
    "mosquitto >=2",
    "mosquitto",
    "sbin/mosquitto",
    "put mosquitto on PATH or set FLOWHAND_MQTT_URL",
)
VALKEY = Package(
    "Valkey",
    "valkey-server",
    "valkey-server",
    "bin/valkey-server",
    "put redis-server on PATH or set FLOWHAND_REDIS_URL",
)
NODE = Package(
    "Node.js", "nodejs 22.*", "nodejs-22", "bin/node", "put node-red on PATH or set FLOWHAND_NODERED_URL"
)
# The sandbox needs `node:ffi`. The user's Node-RED keeps the Node.js that its addons were built for.
SANDBOX_NODE = Package(
    "Node.js for rehearsals", "nodejs 26.*", "nodejs-26", "bin/node", "set FLOWHAND_REHEARSAL=off"
)
OLLAMA = Package(
    "Ollama",
    "ollama * cpu*",
    "ollama",
    "bin/ollama",
    "put ollama on PATH or set a key such as OPENAI_API_KEY",
)


def mosquitto(cache: Path) -> Path:
    # Homebrew's sbin is often not on PATH.
    places = [None, "/opt/homebrew/sbin", "/usr/local/sbin"] if sys.platform == "darwin" else [None]
    for place in places:
        if found := _installed("mosquitto", "-h", at_least=2, place=place):
            return found
    if sys.platform == "darwin":
        raise SetupError(
            "Mosquitto is not installed. Run `brew install mosquitto`, or set FLOWHAND_MQTT_URL."
        )
    return MOSQUITTO.fetch(cache)


def redis(cache: Path) -> Path:
    return (
        _installed("valkey-server", "--version", at_least=7)
        or _installed("redis-server", "--version", at_least=7)
        or VALKEY.fetch(cache)
    )


def ollama(cache: Path) -> Path:
    found = shutil.which("ollama")
    return Path(found).absolute() if found else OLLAMA.fetch(cache)


def any_node_red(cache: Path) -> list[str]:
    found = shutil.which("node-red")
    return [str(Path(found).absolute())] if found else node_red(cache)


def sandbox_programs(cache: Path) -> None:
    node_red(cache, nodejs=SANDBOX_NODE)


def node_red(cache: Path, major: int = NODE_RED_MAJOR, nodejs: Package = NODE) -> list[str]:
    """The command that starts the cache's Node-RED of this major version."""
    node = nodejs.fetch(cache)

    def install(partial: Path) -> None:
        npm = node.parents[1] / "lib/node_modules/npm/bin/npm-cli.js"
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
        options += ["--fetch-retries=1", "--fetch-retry-mintimeout=1000"]
        command: list[str | Path] = [node, npm, "install", "--prefix", partial, *options, f"node-red@{major}"]
        environment = os.environ | {"PATH": os.pathsep.join([str(node.parent), *os.get_exec_path()])}
        with (
            working(f"Downloading Node-RED {major}"),
            Group(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as group,
        ):
            output, _ = group.process.communicate()
            if group.process.returncode:
                raise SetupError(
                    f"Could not download Node-RED: {last_words(output.decode(errors='replace'))}. "
                    f"Check the connection and start again, or {nodejs.instead}."
                )

    folder = provide(cache / "programs" / f"node-red-{major}", install)
    return [str(node), str(folder / "node_modules/node-red/red.js")]


def _installed(name: str, version_flag: str, at_least: int, place: str | None = None) -> Path | None:
    """The machine's own program, unless it is too old."""
    if not (found := shutil.which(name, path=place)):
        return None
    said = subprocess.run([found, version_flag], capture_output=True, text=True, check=False).stdout
    major = re.search(r"(?:version |v=)(\d+)\.", said)
    return Path(found).absolute() if major and int(major[1]) >= at_least else None
