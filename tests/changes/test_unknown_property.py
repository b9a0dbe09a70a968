"""A property that the node's type lacks stops every tool that would set it."""

import pytest

from tests.changes.site import new_flow, setting

STEPS = [{"do": "every", "amount": 1, "unit": "hours"}]
CODE = {"function": "return msg;"}


@pytest.mark.parametrize(
    ("tool", "parameters"),
    [
        ("create-flow", {"flow": new_flow(function="return msg;")}),
        ("update-flow", {"id": "t1", "changes": [setting("work", function="return msg;")]}),
        ("update-flow", {"id": "t1", "changes": [{"op": "add", "node": {"type": "function"} | CODE}]}),
        (
            "build-flow",
            {"label": "New", "steps": [*STEPS, {"do": "node", "type": "function", "properties": CODE}]},
        ),
    ],
)
async def test_the_refusal_names_the_nearest_property(site, tool, parameters):
    result = await site.ann.attempt(tool, **parameters)
    assert result["error"]["code"] == "invalid_flow"
    assert 'no property "function", so Node-RED ignores it. The nearest is "func"' in result["result"]
