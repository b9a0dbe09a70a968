"""Whoever opens a dashboard is a stranger, who chats and reads the allowed devices."""

import json
import re

import pytest

from flowhand.llm.profiles import Profiles
from flowhand.settings import Settings
from tests.changes.site import Chat, two_tabs
from tests.support.model import calls, says
from tests.support.servers import NodeRed


@pytest.mark.parametrize(
    ("file", "approvers", "is_visitor"),
    [
        ({"profiles": {"full": {"enableTools": True}}}, "ann", True),
        ({"profiles": {"full": {}}, "users": {"dashboard": "full"}}, "ann", False),
        ({"profiles": {"full": {}}}, "dashboard", False),
    ],
)
def test_only_the_operator_gives_a_shared_user_more(tmp_path, file, approvers, is_visitor):
    (path := tmp_path / "profiles.json").write_text(json.dumps(file))
    profiles = Profiles(Settings(OPENAI_API_KEY="key", profiles_file=path, approvers=approvers))
    assert [profiles.select(user, "full").visitor for user in ("dashboard", "bob")] == [is_visitor, False]


@pytest.mark.parametrize("tool_calls", ["native", pytest.param("guided", marks=pytest.mark.slow)])
async def test_a_visitor_learns_nothing_of_the_flows_and_proposes_nothing(pool, tmp_path, tool_calls):
    with NodeRed(tmp_path / "node-red", flows=two_tabs()) as red:
        filters = {"device_read": "home/#", "device_write": "home/#"}
        await pool.start(nodered_url=red.url, approvers="ann", model_tool_calls=tool_calls, **filters)
        visitor, model = Chat(pool.user, "dashboard"), pool.model
        assert [tool["name"] for tool in (await visitor.call("tools"))["tools"]] == ["read-topic"]
        assert (await visitor.tool("read-topic"))["matched"] == 0
        for tool in ("get-flow", "delete-flow", "publish-topic", "get-settings"):
            assert (await visitor.attempt(tool, id="t1"))["error"]["code"] == "forbidden"
        assert (await visitor.call("save-template", name="n", flow=two_tabs()))["error"][
            "code"
        ] == "forbidden"
        assert (await visitor.ask('@tools:get-flow|{"id":"t1"}'))["error"]["code"] == "forbidden"

        if tool_calls == "native":
            model.will(
                calls(("delete-flow", {"id": "t1"}), ("get-node-info", {"ids": ["work"]})), says("No.")
            )
        for message in ("Delete the Garage flow", "Explain the current flow", "Turn home/pump/set off"):
            assert not (await visitor.ask(message, scenario="development")).get("proposals")
        assert not re.search(r"msg.payload = 'old'|Boiler|\bt2\b", json.dumps(model.requests))
        offered = {tool["function"]["name"] for each in model.requests for tool in each.get("tools", [])}
        assert offered == ({"read-topic"} if tool_calls == "native" else set())
        assert (await Chat(pool.user, "ann").call("proposals"))["proposals"] == []
