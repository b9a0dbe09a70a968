"""npm packages that only tests need, each installed once into the cache."""

import os
import subprocess

from flowhand.local import programs
from flowhand.local.cache import provide
from tests.support.servers import CACHE


def node():
    return programs.NODE.fetch(CACHE)


def installed(name, version):
    """A folder whose `node_modules` has the package."""

    def install(folder):
        npm = node().parents[1] / "lib/node_modules/npm/bin/npm-cli.js"
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
        path = os.pathsep.join([str(node().parent), *os.get_exec_path()])
        command = [node(), npm, "install", "--prefix", folder, *options, f"{name}@{version}"]
        subprocess.run(command, check=True, env=os.environ | {"PATH": path})

    return provide(CACHE / "programs" / f"{name.lstrip('@').replace('/', '-')}-{version}", install)
