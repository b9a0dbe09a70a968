"""A proposal's plain words, from a real worker and Node-RED."""

import json

from tests.changes.site import setting


def fan(limit):
    action = {"do": "publish", "topic": "fan"}
    blanks = {
        "when": {"all": [{"topic": "room", "is": ">", "value": limit}]},
        "until": {"all": [{"topic": "room", "is": "<", "value": 20}]},
        "then": [action | {"message": "ON"}],
        "else": [action | {"message": "OFF"}],
    }
    return [{"blueprint": "two_limits", "blanks": blanks}]


def over(limit):
    return f"When room is over {limit}, send ON to fan, but not twice in a row."


async def test_words_open_a_proposal_and_tell_of_each_change_to_it(site, broker):
    ann, address = site.ann, broker.url.removeprefix("mqtt://")
    first = await ann.tool("use-blueprint", label="Fan", automations=fan(25), broker=address)
    title, rest = first["summary"].split("\n", 1)
    assert "Fan" in title and rest.startswith(first["words"]["text"] + "\n") and rest.startswith(over(25))
    assert "a restart loses" in first["words"]["notes"][-1]

    amended = await ann.tool(
        "use-blueprint", label="Fan", automations=fan(26), broker=address, replaces=first["proposalId"]
    )
    assert amended["words"]["changes"] == [f"Before: {over(25)}", f"Now: {over(26)}"]
    assert await ann.outcome("approve", amended) == "applied"
    tab = amended["flowId"]
    info = (await site.admin.node(tab))["info"]
    assert info.startswith(over(26))
    assert first["summary"].count(over(25)) == 1
    await site.admin.edit(tab, info=f"{info}\nAsk Ann first.")

    def in_german(limit):
        parameters = {"id": tab, "automations": fan(limit)}
        return ann.call("execute-tool", toolName="use-blueprint", parameters=parameters, language="de")

    assert (await in_german(26))["error"]["code"] == "invalid_request"
    rebuilt = json.loads((await in_german(27.5))["result"])
    assert rebuilt["flow"][0]["info"].endswith("-->\nAsk Ann first.")
    assert rebuilt["words"]["changes"] == [
        "Vorher: Wenn room über 26 ist: ON an fan senden, aber nicht zweimal hintereinander.",
        "Jetzt: Wenn room über 27,5 ist: ON an fan senden, aber nicht zweimal hintereinander.",
    ]

    listener = next(each for each in amended["flow"] if each["type"] == "mqtt in")
    edit = await ann.update(setting(listener["id"], topic="attic"), id=tab)
    assert edit["summary"].split("\n")[1] == "In “From room” (mqtt in), the topic changes from room to attic."
    assert await ann.outcome("approve", edit) == "applied"
    assert (await site.admin.node(listener["id"]))["name"] == "From attic"
    assert (await site.admin.node(tab))["info"].startswith("**This flow has been edited.")
