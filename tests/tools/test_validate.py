from types import SimpleNamespace

from flowhand.nodered.admin import NodeRed
from flowhand.nodered.palette import LivePalette
from flowhand.settings import Settings
from tests.flows.drafts import function, node
from tests.support import servers
from tests.support.tools import built_in


async def test_types_are_checked_against_the_live_palette_and_no_secret_is_quoted(tmp_path, locales):
    flow = [node("a", "not-installed"), function("msg.key = 1 hunter2Xy77")]
    with servers.NodeRed(tmp_path) as server:
        async with NodeRed(Settings(nodered_url=server.url)) as nodered:
            validate = built_in(nodered=nodered, palette=LivePalette(nodered))["validate-flow"]
            result = await validate.run(SimpleNamespace(locale=locales.english), {"flow": flow})
    found = [(finding["severity"], finding["code"]) for finding in result["findings"]]
    assert found == [("error", "unknown_type"), ("error", "javascript_syntax")]
    assert "hunter2" not in str(result)
