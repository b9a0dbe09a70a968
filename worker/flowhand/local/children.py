"""Child processes that never outlive the command that started them."""

import contextlib
import errno
import os
import re
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import psutil

from flowhand.errors import SetupError

LOOPBACK = "127.0.0.1"
_START_SECONDS = 180
# Leads a child's process group and waits on a pipe from us. However we die, the pipe closes.
_GUARD = "trap '' TERM HUP; read -r _; kill -s TERM 0; sleep 3; kill -s KILL 0"
_HARMLESS = re.compile(
    r"PATH|HOME|USER|LANG|LC_\w+|TZ|TMPDIR|(DY)?LD_LIBRARY_PATH|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS"
    r"|\w+_VISIBLE_DEVICES"
)


def bare_environment() -> dict[str, str]:
    """What a server gets. A list of what to keep, since a profile's key can be in a variable of any name."""
    return {name: value for name, value in os.environ.items() if _HARMLESS.fullmatch(name)}


def stop_on_signals() -> None:
    """Treat SIGTERM and a closed terminal as Ctrl-C, which both plain and asyncio code unwind from."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))


class Group:
    """A process with all that it starts. Ctrl-C on the terminal does not reach it, so we set the order."""

    stop_seconds: float = 10

    def __init__(self, command: Sequence[str | Path], **options: Any) -> None:
        quiet = subprocess.DEVNULL
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD],
            stdin=subprocess.PIPE,
            stdout=quiet,
            stderr=quiet,
            env={"PATH": os.defpath},
            process_group=0,
        )
        try:
            self.process = subprocess.Popen(command, stdin=quiet, process_group=self._guard.pid, **options)
        except OSError as error:
            self._end_group()
            raise SetupError(
                f"{command[0]} cannot be run: {error.strerror}. Check that it is executable and built for "
                "this machine, or delete it to have it downloaded."
            ) from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        try:
            self.process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(self.stop_seconds)
        finally:  # A second Ctrl-C ends the wait.
            self._end_group()
            self.process.wait()

    def _end_group(self) -> None:
        # Until the guard is reaped, the group's id cannot pass to another process.
        if self._guard.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._guard.pid, signal.SIGKILL)
            self._guard.communicate()


class Child(Group):
    """A process that is meant to keep running, with a log."""

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        log: Path,
        environment: Mapping[str, str],
        folder: Path | None = None,
    ) -> None:
        self.name = name
        self.log = log
        log.parent.mkdir(parents=True, exist_ok=True)
        if log.exists():
            log.replace(log.with_suffix(".previous.log"))
        with log.open("ab") as output:
            super().__init__(command, stdout=output, stderr=output, env=environment, cwd=folder)

    def check(self) -> None:
        """Raise if it has ended."""
        if (status := self.process.poll()) is None:
            return
        if status == -signal.SIGKILL:
            raise SetupError(
                f"{self.name} was killed, which often means too little memory. "
                f"Free some and start again; its log is {self.log}"
            )
        how = f"on signal {-status}" if status < 0 else f"with status {status}"
        raise SetupError(
            f"{self.name} stopped {how}: {last_words(self.tail())}. "
            f"Mend that and start again; its log is {self.log}"
        )

    def tail(self) -> str:
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - 4096))
            return log.read().decode(errors="replace")

    def listens_on(self, port: int) -> bool:
        """Asks the system and does not connect, as whoever answers on the port may be someone else."""
        try:
            sockets = psutil.Process(self.process.pid)
            return any(
                found.status == psutil.CONN_LISTEN and found.laddr.port == port
                for process in (sockets, *sockets.children(recursive=True))
                for found in process.net_connections("tcp")
            )
        except (psutil.NoSuchProcess, psutil.AccessDenied):  # It is exiting.
            return False


def last_words(output: str) -> str:
    """The line of a program's output that most likely says why it ended."""
    lines = [line.strip() for line in output.splitlines() if line.strip()][-12:]
    errors = [line for line in lines if re.search(r"error\b|fatal|^flowhand:", line, re.IGNORECASE)]
    return (errors[0] if errors else lines[-1] if lines else "it said nothing")[:400].rstrip(".")


def serve(start: Callable[[int], Child], wanted: int, host: str = LOOPBACK) -> tuple[Child, int]:
    """Start a server on the first free port from `wanted` on, and wait until it listens."""
    ports = range(wanted, min(wanted + 50, 65536))
    for port in ports:
        if not _is_free(host, port):
            continue
        with contextlib.ExitStack() as cleanup:
            child = cleanup.enter_context(start(port))
            if _comes_up(child, port):
                cleanup.pop_all()
                return child, port
    raise SetupError(f"Ports {ports[0]} to {ports[-1]} are all in use. Stop what listens on one of them.")


def _comes_up(child: Child, port: int) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while not child.listens_on(port):
        # Another program can take the port between our look and the child's bind.
        if child.process.poll() is not None and re.search(r"(?i)(address already|port) in use", child.tail()):
            return False
        child.check()
        if time.monotonic() > deadline:
            raise SetupError(f"{child.name} did not start in {_START_SECONDS} s. See why in {child.log}")
        time.sleep(0.05)
    return True


def _is_free(host: str, port: int) -> bool:
    # macOS lets a loopback bind hide a server that listens on every address, so try that one too.
    for address in (host, "0.0.0.0"):
        with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                probe.bind((address, port))
            except OSError as error:
                if error.errno in (errno.EADDRINUSE, errno.EACCES):
                    return False
                raise SetupError(
                    f"Cannot listen on {host}: {error.strerror}. "
                    "Give --listen an address of this machine, or 0.0.0.0."
                ) from None
    return True
