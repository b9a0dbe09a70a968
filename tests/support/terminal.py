"""A command in a real pseudo-terminal, and the screen that a person would see."""

import asyncio
import contextlib
import os
import pty
import subprocess
import sys
import termios

import pyte

from tests.support.worker import PATIENCE

ENTER, ALT_ENTER, TAB, UP, LEFT, CTRL_C, CTRL_D = "\r", "\x1b\r", "\t", "\x1b[A", "\x1b[D", "\x03", "\x04"
# Only a controlling terminal turns Ctrl-C into a signal.
_LOGIN = "import os, sys; os.login_tty(os.dup(0)); os.execv(sys.executable, [sys.executable, *sys.argv[1:]])"


class Terminal:
    def __init__(self, master, process, columns, rows):
        self._master, self._process = master, process
        self.screen = pyte.HistoryScreen(columns, rows, history=1000)
        self.screen.write_process_input = self.type
        self._stream = pyte.ByteStream(self.screen)
        self._changed = asyncio.Event()

    def read(self):
        try:
            self._stream.feed(os.read(self._master, 65536))
        except OSError:
            asyncio.get_running_loop().remove_reader(self._master)
        self._changed.set()

    def type(self, keys):
        os.write(self._master, keys.encode())

    def _rows(self):
        rows = [*self.screen.history.top, *(self.screen.buffer[y] for y in range(self.screen.lines))]
        return [[row[x] for x in range(self.screen.columns)] for row in rows]

    @property
    def text(self):
        """With what has scrolled away."""
        return "\n".join("".join(cell.data for cell in row).rstrip() for row in self._rows()).rstrip()

    def cell(self, text):
        """The first character of `text`, with its colour and weight."""
        lines = [("".join(cell.data for cell in row), row) for row in self._rows()]
        return next(row[line.index(text)] for line, row in lines if text in line)

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition():
                self._changed.clear()
                await self._changed.wait()

    async def shows(self, text):
        await self.until(lambda: text in self.text)

    async def prompts(self, after):
        await self.until(lambda: after in self.text and self.text.endswith("\n>"))

    async def enter(self, keys, expecting):
        self.type(keys + ENTER)
        await self.prompts(expecting)

    async def exit_status(self):
        return await asyncio.to_thread(self._process.wait, PATIENCE)


@contextlib.asynccontextmanager
async def terminal(variables, *arguments, columns=100, rows=24):
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (rows, columns))
    overrides = {"COLUMNS", "LINES", "NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"}
    variables = {name: variables[name] for name in variables.keys() - overrides}
    process = subprocess.Popen(
        [sys.executable, "-c", _LOGIN, "-m", "flowhand", *arguments],
        env=variables | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"},
        stdin=slave,
    )
    os.close(slave)
    opened, loop = Terminal(master, process, columns, rows), asyncio.get_running_loop()
    loop.add_reader(master, opened.read)
    try:
        yield opened
    finally:
        print(opened.text)  # Shown if the test failed.
        loop.remove_reader(master)
        process.kill()
        process.wait()
        os.close(master)
