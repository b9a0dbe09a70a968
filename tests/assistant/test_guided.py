"""A guided model's new flows come from blueprints, with no request to the chat model."""

import pytest

from tests.assistant.test_building import bench  # noqa: F401

LIGHT = (
    "When hall/motion says ON and hall/lux is under 30, send ON to hall/light, "
    "and OFF 2 minutes after the last motion."
)
FROST = """
title = "Frost guard"
sentence = "Warn of frost."
samples = ["Warn me of frost on [g/alert|x then] when [g/temp|a] is below [2|when lt a]"]
steps = [{ do = "if", on = "cold", with = "cold" }, "$conditions", { do = "set", message = "FROST" }, "$warn"]
blanks = { cold = "condition", warn = "actions" }
example = { cold = { topic = "g/temp", is = "<", value = 2 }, warn = [{ do = "publish", topic = "g/alert" }] }
scenarios = [{ name = "Mild", play = ["not cold"] }]
"""


@pytest.fixture
async def talk(bench, model, pool, user, embedding_model, tmp_path):  # noqa: F811
    """Gives the answer's text, and the blueprints and blanks of its proposal."""
    (folder := tmp_path / "blueprints").mkdir()
    (folder / "frost.toml").write_text(FROST)
    settings = {"approvers": "ann", "deploy_watch_seconds": 0.2, "blueprints_dir": folder}
    await pool.start(nodered_url=bench.nodered.url, model_tool_calls="guided", **settings)

    async def say(message, to="ann/home"):
        done = await user.ask(message, to)
        calls = user.events(done["requestId"], to, "tool_call")
        made = [each["params"] for each in calls if each["tool"] == "use-blueprint" and done["proposals"]]
        return done, made[0] if made else None

    return say


def blanks(made):
    return [each["blanks"] for each in made["automations"]]


async def test_a_flow_is_built_amended_deployed_and_amended_again(talk, user, model):
    first, made = await talk(LIGHT)
    assert made["automations"][0]["blueprint"] == "motion_light"
    assert blanks(made)[0]["only_if"] == {"all": [{"topic": "hall/lux", "is": "<", "value": 30}]}
    assert first["text"].startswith(first["proposals"][0]["summary"])

    await talk("thanks")
    assert (await talk("my wifi password is hunter2secret"))[1] is None
    small_talk = len(model.requests)
    await talk("Make it 40")
    assert "latitude" in (await talk("only at night"))[0]["text"]
    done, made = await talk("48.14, 11.58")
    assert blanks(made)[0]["only_if"]["all"][0]["value"] == 40
    assert blanks(made)[0]["during"] == {"from": "sunset", "to": "sunrise"}
    refused = await user.call("approve", "ann/home", proposalId=first["proposals"][0]["proposalId"])
    assert refused["error"]["code"] == "conflict"

    assert (await talk("/approve"))[0]["decision"]["status"] == "applied"
    _, made = await talk("Make it 5 minutes")
    assert made["id"] == done["proposals"][0]["flowId"]
    assert blanks(made)[0]["for"] == {"amount": 5, "unit": "minutes"}
    assert "?" in (await talk("also for the bathroom"))[0]["text"]
    _, made = await talk("bath/motion, bath/lux and bath/light")
    assert [each["then"][0]["topic"] for each in blanks(made)] == ["hall/light", "bath/light"]

    # The place is asked for once.
    _, made = await talk(
        "Send ON to porch/light at sunset and OFF at 23:00. Make a flow for it.", "ann/porch"
    )
    assert made["place"] == {"latitude": 48.14, "longitude": 11.58}
    assert len(model.requests) == small_talk


async def test_what_is_missing_is_asked_for_and_what_cannot_be_built_is_declined(talk, model):
    done, made = await talk("Create a flow: when porch/bell says ring, send PLAY to my chime")
    assert (made, "?" in done["text"], "chime" in done["text"]) == (None, True, True)
    _, made = await talk("It's house/chime")
    assert blanks(made)[0]["then"] == [{"do": "publish", "topic": "house/chime", "message": "PLAY"}]

    done, made = await talk(
        "Make a flow that sends ON to car/charge in the cheapest hours of energy/prices", "ann/car"
    )
    assert made is None and done["text"].startswith("I cannot build") and "nearest" in done["text"]

    done, made = await talk("Create a flow: read ns=3;i=1001 and publish it to plant/level", "ann/plc")
    assert "npm install node-red-contrib-opcua" in done["text"] and "?" not in done["text"]
    assert (made, done.get("error")) == (None, None)

    _, made = await talk("Warn me about frost on shed/alert when shed/temp is below 1", "ann/frost")
    assert made["automations"][0]["blueprint"] == "frost"
    _, made = await talk("Send HOT to plant/alarm when plant/temp is over 85", "ann/hot")
    assert made["automations"][0]["blueprint"] == "threshold"
    assert model.requests == []


async def test_a_reply_may_bring_payloads_or_be_a_new_request(talk):
    await talk("Create a flow that switches the fan on when attic/temp is over 35, and off otherwise")
    _, made = await talk("The fan is attic/fan, it takes 1 and 0")
    assert [blanks(made)[0][name][0]["message"] for name in ("then", "else")] == ["1", "0"]

    done, made = await talk("Tell me when shed/door says open", "ann/shed")
    assert made is None and "?" in done["text"]
    _, made = await talk("When pond/temp is above 25 send ON to pond/pump", "ann/shed")
    assert "shed/door" not in str(made["automations"]) and "25" in str(made["automations"])

    assert (await talk("thanks, my daughter turned 12 today by the way", "ann/shed"))[1] is None
    _, made = await talk("make it 28", "ann/shed")
    assert "28" in str(made["automations"])
