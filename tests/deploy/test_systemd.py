import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from flowhand.cli import up
from flowhand.settings import Settings
from tests.deploy.processes import ROOT

UNIT = (ROOT / "deploy/systemd/flowhand.service").read_text()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_finds_no_fault_in_the_unit():
    Path("flowhand.service").write_text(UNIT.replace("/opt/flowhand/bin", str(Path(sys.executable).parent)))
    result = subprocess.run(
        ["systemd-analyze", "verify", "./flowhand.service"], capture_output=True, text=True
    )
    assert result.returncode == 0 and "flowhand.service" not in result.stderr, result.stderr


def test_its_command_stays_up_and_has_time_to_drain():
    command, *flags = re.search(r"^ExecStart=\S+ (.*)", UNIT, re.M)[1].split()
    up.add_arguments(parser := argparse.ArgumentParser())
    assert command == "up" and parser.parse_args(flags).stay
    assert int(re.search(r"^TimeoutStopSec=(\d+)", UNIT, re.M)[1]) >= Settings().drain_seconds + 10
