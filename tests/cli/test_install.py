"""Flowhand works outside its checkout."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.model import says
from tests.support.stack import data_folder, flowhand

ROOT = Path(__file__).parents[2]


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture
def git_url(tmp_path):
    """A repository of the working tree, so that the test sees what is not committed yet."""
    copy = tmp_path / "repository"
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = [
        "git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.invalid",
        "-c",
        "commit.gpgsign=false",
    ]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot"]):
        subprocess.run([*git, *step], cwd=copy, check=True)
    return f"git+{copy.as_uri()}"


def test_the_wheel_carries_locales_and_deploy(wheel):
    files = [
        path for folder in ("locales", "deploy") for path in (ROOT / folder).rglob("*") if path.is_file()
    ]
    expected = {f"flowhand/_shipped/{path.relative_to(ROOT)}" for path in files}
    with zipfile.ZipFile(wheel) as archive:
        assert "flowhand/_shipped/deploy/node-red/chat.json" in expected
        assert expected <= set(archive.namelist())


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_up_answers_from_an_installed_copy(source, request, tmp_path, provider):
    venv = tmp_path / "venv"
    uv("venv", "--python", sys.executable, venv)
    pins = ["--constraint", ROOT / "requirements.txt"]
    uv("pip", "install", "--python", venv / "bin/python", *pins, request.getfixturevalue(source))
    provider.will(says("Installed and answering."))
    data_folder()
    result = flowhand(
        "up",
        "--ask",
        "Hello",
        program=[venv / "bin/flowhand"],
        FLOWHAND_MODEL="openai:scripted",
        FLOWHAND_MODEL_BASE_URL=provider.url,
        FLOWHAND_EMBEDDINGS="off",
    )
    assert (result.returncode, result.stdout.strip()) == (0, "Installed and answering."), result
