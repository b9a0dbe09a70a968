import shutil
import subprocess

import pytest

from tests.support.local_model import smallest_on_the_hub
from tests.support.stack import data_folder, flowhand, offline, written


def test_a_failed_download_is_one_line_with_a_remedy(tmp_path):
    result = flowhand("fetch", tmp_path / "kit", **offline())
    assert result.returncode == 1
    started, failure = result.stderr.splitlines()[-2:]
    assert started.startswith("Downloading")
    assert failure.startswith("flowhand: Could not download") and "Check the connection" in failure


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_a_fetched_folder_works_at_another_path_with_no_internet(tmp_path):
    model = smallest_on_the_hub()
    fetched = flowhand("fetch", "kit", FLOWHAND_LOCAL_MODEL=model)
    assert fetched.returncode == 0, fetched
    copy = tmp_path / "at the site"
    subprocess.run(["cp", "-a", "kit", copy], check=True)
    shutil.rmtree("kit")

    folder = data_folder()
    variables = {"FLOWHAND_CACHE_DIR": str(copy), "FLOWHAND_LOCAL_MODEL": model, "FLOWHAND_MAX_TOKENS": "30"}
    result = flowhand("up", "--ask", "What is the capital of France?", PATH="", **variables, **offline())
    assert result.returncode == 0, result
    assert result.stdout.strip()
    assert written(folder)["FLOWHAND_REHEARSAL"] == "on"
    assert "ownload" not in result.stderr + (folder / "logs/worker.log").read_text()
    shutil.rmtree(copy)
