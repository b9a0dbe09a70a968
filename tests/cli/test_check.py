import json
import subprocess
import sys

import pytest

from tests.flows.drafts import function


@pytest.mark.parametrize(
    ("text", "status", "shown"),
    [
        (json.dumps([function("return msg")]), 0, '{"findings": []}'),
        (json.dumps([function("(")]), 1, "javascript_syntax"),
        ("[{", 2, "line 1"),
    ],
)
def test_the_exit_status_tells_clean_from_faulty_from_unreadable(text, status, shown):
    command = [sys.executable, "-m", "flowhand", "check", "-", "--json"]
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    assert result.returncode == status
    assert shown in result.stdout + result.stderr
