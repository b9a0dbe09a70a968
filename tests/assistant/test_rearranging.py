"""With a guided model, a typed request to rearrange becomes a proposal, and the model is not asked."""

import pytest

from tests.changes.site import Chat, two_tabs
from tests.intent.test_rearranging import SAID
from tests.support.servers import NodeRed


@pytest.mark.parametrize("tags", [["en-US"], pytest.param(list(SAID)[1:], marks=pytest.mark.slow)])
async def test_typed_requests_become_proposals(pool, user, model, tmp_path, tags):
    flows = [each | {"topic": "a/b"} if each["type"] == "inject" else each for each in two_tabs()]
    with NodeRed(tmp_path / "node-red", flows=flows) as server:
        await pool.start(nodered_url=server.url, model_tool_calls="guided")
        selection = {"selectedFlow": {"id": "t1"}, "selectedNodes": [{"id": "work"}]}
        told = ["positions", "new group", "new subflow", "A new tab", "a/b becomes c/d"]
        for tag in tags:
            for message, words in zip(SAID[tag].split("|"), told, strict=False):
                done = await Chat(user).ask(message, language=tag, **selection)
                assert len(done["proposals"]) == 1, (message, done["text"])
                assert tag != "en-US" or words in done["text"]
        chat = Chat(user)
        assert "Which nodes" in (await chat.ask("group these nodes", selectedFlow={"id": "t1"}))["text"]
        (proposal,) = (await chat.ask("the function and the debug"))["proposals"]
        assert [each["id"] for each in proposal["diff"]["changed"]] == ["work", "out"]
    assert model.requests == []
