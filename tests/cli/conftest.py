import pytest
from anyio.from_thread import start_blocking_portal

from tests.support.model import ScriptedModel


@pytest.fixture
def provider():
    """A scripted model on a thread of its own, for tests that block on a command."""
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(ScriptedModel()) as server:
        yield server
