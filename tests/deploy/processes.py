"""The shipped configuration and start scripts, run as processes. Only their addresses are changed."""

import getpass
import os
import re
import shutil

from flowhand import shipped
from flowhand.local import programs
from tests.support.servers import CACHE, Server, free_port

ROOT = shipped.DEPLOY.parent


def tool(package, program):
    return programs.Package(package, package, package, f"bin/{program}", "skip the slow tests").fetch(CACHE)


def search_path():
    mosquitto = programs.mosquitto(CACHE).parent
    folders = [mosquitto, mosquitto.parent / "bin", programs.VALKEY.fetch(CACHE).parent]
    return os.pathsep.join([*map(str, folders), os.environ["PATH"]])


class Deploy:
    """A copy of deploy/ whose servers listen on free loopback ports."""

    def __init__(self, folder):
        self.folder = shutil.copytree(shipped.DEPLOY, folder / "deploy")
        self.ports = {port: free_port() for port in (1880, 1883, 1884, 6379, 8780)}
        self._change("mosquitto/listeners.conf", r"^listener (\d+).*", "listener {} 127.0.0.1")
        self._change("redis/redis.conf", r"^port (\d+)$", "port {}\nbind 127.0.0.1")
        with (self.folder / "mosquitto/mosquitto.conf").open("a") as file:
            file.write(f"user {getpass.getuser()}\n")

    def _change(self, name, pattern, line):
        path = self.folder / name
        text = re.sub(pattern, lambda old: line.format(self.ports[int(old[1])]), path.read_text(), flags=re.M)
        path.write_text(text)

    def server(self, name, port, command=None, **variables):
        server = Server(self.folder.parent / name)
        variables = {"PATH": search_path(), "LC_ALL": "C"} | variables
        server.port = self.ports[port]
        server.command = ["env", *(f"{name}={value}" for name, value in variables.items())]
        server.command += command or ["sh", str(self.folder / f"compose/{name}.sh")]
        return server
