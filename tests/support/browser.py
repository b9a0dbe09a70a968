"""Headless Chromium, driven by Playwright. Tests in `tests/browser/` ask for the fixture `browser`."""

import contextlib
import fcntl
import os
import shutil
import subprocess

from playwright.async_api import async_playwright, expect

from tests.support.servers import CACHE

PATIENCE_MS = 30_000
_NAMES = ("chromium", "chromium-browser", "google-chrome")

expect.set_options(timeout=PATIENCE_MS)


def chromium():
    """The one on PATH, or else Debian's package."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "chromium.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not any(map(shutil.which, _NAMES)):
            _install()
    return next(filter(None, map(shutil.which, _NAMES)))


def _install():
    if os.geteuid() or not shutil.which("apt-get"):
        raise RuntimeError(f"The browser tests need one of {', '.join(_NAMES)} on PATH.")
    for arguments in (["update"], ["install", "--yes", "--no-install-recommends", "chromium"]):
        subprocess.run(
            ["apt-get", "-qq", *arguments], check=True, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        )


class Browser:
    """`errors` has the uncaught exceptions of all pages, and `requests` the address of all that they load."""

    def __init__(self, launched):
        self._launched = launched
        self.errors = []
        self.requests = []

    async def open(self, url, **options):
        """A page with cookies and storage of its own, as on another computer. `options`: of `new_context`."""
        context = await self._launched.new_context(**{"locale": "en-US", **options})
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda event: self.errors.append(event.error))
        context.on("request", lambda request: self.requests.append(request.url))
        page = await context.new_page()
        await page.goto(url)
        return page


@contextlib.asynccontextmanager
async def headless():
    # No name resolves, so that neither the browser nor a page reaches beyond the test's own servers.
    flags = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=chromium(), args=flags) as launched,
    ):
        yield Browser(launched)
