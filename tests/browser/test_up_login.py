"""The link that `up` prints at a terminal, and the same editor to a browser without it."""

import os
import pty
import re
import subprocess

import pytest
from playwright.async_api import expect

from tests.browser.chatting import Person
from tests.support.model import says
from tests.support.stack import FLOWHAND, data_folder, written


@pytest.fixture
def printed(model):
    data_folder()
    hosted = {"FLOWHAND_MODEL": "openai:scripted", "FLOWHAND_MODEL_BASE_URL": model.url}
    screen, terminal = pty.openpty()
    variables = os.environ | hosted | {"FLOWHAND_EMBEDDINGS": "off"}
    with subprocess.Popen([*FLOWHAND, "up", "--stay"], env=variables, stdout=terminal) as up:
        os.close(terminal)
        try:
            shown = b""
            while b"Ctrl-C stops it" not in shown:
                shown += os.read(screen, 4096)
            yield shown.decode()
        finally:
            up.terminate()
    os.close(screen)


@pytest.mark.slow
async def test_one_click_opens_the_editor_and_its_sidebar(printed, browser, model):
    link = re.search(r"Node-RED +(\S+)", printed)[1]
    stack = written(data_folder())
    address = stack["FLOWHAND_NODERED_URL"]
    assert stack["FLOWHAND_NODERED_PASSWORD"] not in printed

    page = await browser.open(link, viewport={"width": 1400, "height": 900})
    await page.wait_for_url(lambda url: "access_token" not in url)
    owner = Person(page, model)
    await owner.show_sidebar()
    model.will(says("You are logged in."))
    await owner.ask("Hello")
    await expect(owner.answer).to_have_text("You are logged in.")

    stranger = await browser.open(address)
    await expect(stranger.locator("#node-dialog-login-password")).to_be_visible()
