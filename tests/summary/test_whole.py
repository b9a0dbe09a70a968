"""All that will run reaches the approver, through a real worker."""

import json

import pytest

from tests.changes.site import SECRET, function, inject, new_flow, node, setting
from tests.support.model import calls, says

CODE = "\n".join(f'msg.v{n} = "{"open " * 30}" + {n};' for n in range(500)) + "\nreturn msg;"


async def test_a_long_flow_is_whole_in_the_event_in_done_and_in_the_list(site):
    topics = [f"plant/line/{n}" for n in range(45)]
    outputs = [node(f"o{n}", "mqtt out", wires=(), topic=each, broker="b") for n, each in enumerate(topics)]
    broker = {"id": "b", "type": "mqtt-broker", "broker": "127.0.0.1", "port": "1"}
    flow = [inject("a", "f"), function("f", CODE, wires=[[each["id"] for each in outputs]]), *outputs, broker]
    site.model.will(calls(("create-flow", {"flow": flow, "label": "Line"})), says("Proposed."))
    done = await site.ann.ask("create a flow", scenario="development")
    events = site.user.events(done["requestId"], site.ann.to)
    (proposal,) = done["proposals"]
    summary = proposal["summary"]
    assert done["status"] == "ok" and len(summary) > 64_000
    assert "\n".join(f"      + {row}" for row in CODE.split("\n")) in summary
    assert f"Publishes to: {', '.join(topics)}\n" in summary and "…" not in summary
    assert [each["summary"] for each in events if each["type"] == "proposal"] == [summary]
    assert (await site.ann.call("proposals", limit=1))["proposals"][0]["summary"] == summary


async def test_masking_hides_the_values_of_a_proposal_and_no_statement(site):
    begin, end = (f"// -----{edge} PRIVATE KEY-----" for edge in ("BEGIN", "END"))
    code = f"{begin}\nmsg.topic = 'door/unlock';\nnode.send(msg);\n{end}\nconst apiKey = '{SECRET}'; open();"
    created = await site.ann.tool("create-flow", flow=new_flow(func=code))
    for proposal in (created, await site.ann.update(setting("work", func=code))):
        for statement in ("+ msg.topic = 'door/unlock';", "+ node.send(msg);", "; open();"):
            assert statement in proposal["summary"]
        assert SECRET not in json.dumps(proposal)


async def test_a_proposal_that_only_changes_a_pin_marks_its_row(site):
    code = 'const pin = "471193";\nif (msg.payload.pin !== pin) return null;\nreturn msg;'
    await site.admin.edit("work", func=code)
    proposal = await site.ann.update(setting("work", func=code.replace("471193", "820056")))
    for row in ('- const pin = "[REDACTED]";', '+ const pin = "[REDACTED]";', "~ The masked values"):
        assert row in proposal["summary"]
    assert "471193" not in json.dumps(proposal) and "820056" not in json.dumps(proposal)


@pytest.mark.slow
async def test_a_proposal_that_is_too_long_to_show_is_refused(site):
    result = await site.ann.attempt("create-flow", flow=new_flow(func=CODE * 10))
    assert result["error"]["code"] == "too_large" and "smaller changes" in result["error"]["message"]
