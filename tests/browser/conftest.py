import pytest

from tests.support.browser import headless


@pytest.fixture
async def browser():
    """`page = await browser.open(url)`"""
    async with headless() as running:
        yield running
