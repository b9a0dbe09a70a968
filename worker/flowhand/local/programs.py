"""Finds the servers' programs: on PATH, or else conda-forge's build in the user's cache."""

import asyncio
import os
import shutil
import subprocess
from pathlib import Path


def _conda(cache: Path, spec: str, program: str) -> Path:
    import rattler

    prefix = cache / "programs" / spec.replace(" ", "-").replace(".*", "")

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)

    if not (prefix / program).exists():
        asyncio.run(install())
    return prefix / program


def mosquitto(cache: Path) -> Path:
    found = shutil.which("mosquitto")
    return Path(found) if found else _conda(cache, "mosquitto", "sbin/mosquitto")


def redis(cache: Path) -> Path:
    found = shutil.which("valkey-server") or shutil.which("redis-server")
    return Path(found) if found else _conda(cache, "valkey-server", "bin/valkey-server")


def node_red(cache: Path, major: int = 5) -> list[str]:
    """The command that starts Node-RED."""
    node = _conda(cache, "nodejs 22.*", "bin/node")
    folder = cache / "programs" / f"node-red-{major}"
    script = folder / "node_modules/node-red/red.js"
    if not script.exists():
        environment = os.environ | {"PATH": f"{node.parent}{os.pathsep}{os.environ['PATH']}"}
        command = [str(node.parent / "npm"), "install", "--prefix", str(folder), f"node-red@{major}"]
        subprocess.run(command, env=environment, check=True)
    return [str(node), str(script)]
