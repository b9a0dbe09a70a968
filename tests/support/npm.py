"""npm packages that only tests need, each installed once into the cache."""

import os
import subprocess

from flowhand.local import programs
from flowhand.local.cache import provide
from tests.support.servers import CACHE


def node():
    return programs.NODE.fetch(CACHE)


def installed(name, version, compile=None):
    """A folder whose `node_modules` has the package. `compile` names a native dependency to build."""

    def install(folder):
        npm = node().parents[1] / "lib/node_modules/npm/bin/npm-cli.js"
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
        path = os.pathsep.join([str(node().parent), *os.get_exec_path()])
        command = [node(), npm, "install", "--prefix", folder, *options, f"{name}@{version}"]
        subprocess.run(command, check=True, env=os.environ | {"PATH": path})
        if compile:
            gyp = npm.parents[1] / "node_modules/node-gyp/bin/node-gyp.js"
            command = [node(), gyp, "rebuild", "--loglevel=error", f"--nodedir={node().parents[1]}"]
            # conda-forge keeps libuv's headers beside Node's.
            flags = f"-O0 -I{node().parents[1]}/include"
            quickly = {"PATH": path, "CFLAGS": flags, "CXXFLAGS": flags}
            subprocess.run(
                command, check=True, env=os.environ | quickly, cwd=folder / "node_modules" / compile
            )

    label = f"{name.lstrip('@').replace('/', '-')}-{version}{'-compiled' if compile else ''}"
    return provide(CACHE / "programs" / label, install)
