"""A production Node-RED that is only read, and a stock one as scratch: its own settings guard nothing."""

import contextlib

import pytest

from flowhand.changes.drafting import FlowDrafts, Hints
from flowhand.changes.rehearsal.rehearser import Rehearser
from flowhand.errors import Failure
from flowhand.nodered.admin import NodeRed as Client
from flowhand.nodered.palette import LivePalette
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.tools.built_in.change_flows import UpdateFlow
from tests.changes.site import Admin
from tests.support.scratch import Scratch
from tests.support.servers import NodeRed


@pytest.fixture(scope="session")
def production(tmp_path_factory):
    with NodeRed(tmp_path_factory.mktemp("production")) as server:
        yield server


@pytest.fixture(
    scope="session", params=[5, pytest.param(4, marks=pytest.mark.slow)], ids="node-red-{}".format
)
def scratch(request, tmp_path_factory):
    with NodeRed(tmp_path_factory.mktemp("scratch"), request.param) as server:
        yield server


@pytest.fixture(scope="module")
def shipped_scratch(tmp_path_factory):
    with Scratch(tmp_path_factory.mktemp("shipped")) as server:
        yield server


class Author:
    """Drafts proposals as one worker does."""

    def __init__(self, drafts, locale, real):
        self.drafts, self.locale, self.real = drafts, locale, real
        self.lines = []

    async def tries(self, flow, examples=(), request=""):
        return self._shown(await self.drafts.create(flow, "Tried", self.locale, Hints(examples, request)))

    async def edits(self, *changes, id="t1"):
        return self._shown(
            await self.drafts.update(id, UpdateFlow(id=id, changes=list(changes)).changes, self.locale)
        )

    async def is_told(self, attempt):
        with pytest.raises(Failure) as refused:
            await attempt
        message = self.locale.problem(refused.value).message
        assert (refused.value.code, refused.value.key) == ("invalid_flow", "rehearsal.failed"), message
        return message

    def _shown(self, draft):
        self.lines = draft.lines
        print("\n".join(draft.lines))  # Shown if the test fails.
        return draft.fields["rehearsal"]


@pytest.fixture(scope="session")
def _palettes():
    return {}


@pytest.fixture
async def authors(production, locales, _palettes):
    """`await authors(url)`. Its `real` holds the payloads that devices sent, newest first, by filter."""
    async with contextlib.AsyncExitStack() as stack:

        async def make(url, **more):
            settings, real = Settings(**{"nodered_url": production.url, "rehearsal_url": url, **more}), {}

            async def samples(topic_filter, limit):
                return real.get(topic_filter, [])[:limit]

            client, redactor = await stack.enter_async_context(Client(settings)), Redactor()
            rehearser = Rehearser(settings, client, redactor, samples)
            stack.push_async_callback(rehearser.aclose)
            # Reading a palette takes longer than most rehearsals.
            palette = LivePalette(client)
            palette._known = _palettes.get("known")
            await palette.get()
            _palettes["known"] = palette._known
            return Author(FlowDrafts(client, palette, redactor, rehearser), locales.get("en-US"), real)

        yield make
    if await (admin := Admin(production)).flows():
        await admin.deploy([], "full")


@pytest.fixture
async def author(authors, scratch):
    yield await authors(scratch.url)
    assert await Admin(scratch).flows() == []
