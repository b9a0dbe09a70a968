"""What a worker loads before its first request."""

import subprocess
import sys

ONLY_FOR_BUILDING = ["flows.sketch.compiler", "flows.words.statements", "flows.edits", "flows.check.survey"]


def test_a_worker_that_only_chats_loads_neither_compiler_nor_checker():
    code = "import sys, flowhand.app; flowhand.app.declarations(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "flowhand.tools.built_in.change_flows" in loaded.split()
    assert [name for name in ONLY_FOR_BUILDING if f"flowhand.{name}" in loaded.split()] == []
