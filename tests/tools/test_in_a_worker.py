"""The tools about proposals, memory and tokens, and those whose results follow the model's budget."""

import json
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.changes.site import SECRET, Admin, Chat, function, inject, setting, tab, two_tabs
from tests.support.model import calls, says
from tests.support.servers import NodeRed

pytestmark = pytest.mark.asyncio(loop_scope="module")

# Far from UTC, and where it is not about to be midnight.
ZONE = ZoneInfo("Etc/GMT-14" if datetime.now(UTC).hour not in (9, 10) else "Etc/GMT+12")
STEPS = "".join(f"msg.step{n:03} = msg.payload * {n:03};\n" for n in range(390))
LONG = f"const apiKey = '{SECRET}';\n{STEPS}return msg;"


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    wide = [tab("t3", "Wide"), *(function(f"wide{n}", f"// {n}\n{STEPS[:160]}", z="t3") for n in range(40))]
    flows = [*two_tabs(), function("long", LONG), inject("unlock", "out", topic="door/pin"), *wide]
    with NodeRed(tmp_path_factory.mktemp("node-red"), flows=flows) as server:
        yield Admin(server)


@pytest.fixture(scope="module")
def worker_settings(admin, tmp_path_factory):
    profiles = tmp_path_factory.mktemp("profiles") / "profiles.json"
    profiles.write_text(
        json.dumps({"profiles": {"small": {"promptTokens": 2400}}, "users": {"kiosk": "default"}})
    )
    return {
        "nodered_url": admin.server.url,
        "profiles_file": profiles,
        "approvers": "owner",
        "shared_users": "kiosk",
        "deploy_watch_seconds": 0.2,
        "daily_tokens": 5000,
        "device_write": "home/#",
        "TZ": ZONE.key,
    }


def ids(listed):
    return {each["proposalId"] for each in listed}


async def test_results_follow_the_profiles_budget_also_from_the_cache(shared):
    async def read(tool, profile, **parameters):
        answer = await shared.user.call("execute-tool", toolName=tool, parameters=parameters, nodeId=profile)
        return answer["result"]

    small, large = [await read("get-node-info", profile, ids=["long"]) for profile in ("small", "default")]
    assert len(LONG) > 12_900 and 7000 < len(small) <= 10_000
    assert json.loads(large)["nodes"][0]["properties"]["func"] == LONG.replace(SECRET, "[REDACTED]")
    small, large = [await read("get-flow", profile, id="Wide") for profile in ("small", "default")]
    assert len(small) <= 4000
    assert [node["func"][-160:] for node in json.loads(large)["nodes"]] == [STEPS[:160]] * 40


async def test_a_model_edits_one_line_of_a_long_function(shared, admin):
    edit = {"op": "replace", "nodeId": "long", "old": "payload * 200;", "new": "payload * 2000;"}
    shared.model.will(calls(("update-flow", {"id": "Garage", "changes": [edit]})), says("Proposed."))
    owner = Chat(shared.user, "owner")
    [proposal] = (await owner.ask("sounds good 👍"))["proposals"]
    marked = [line.split(None, 1) for line in proposal["summary"].splitlines() if "step200" in line]
    assert marked == [["-", "msg.step200 = msg.payload * 200;"], ["+", "msg.step200 = msg.payload * 2000;"]]
    assert SECRET not in json.dumps([proposal, shared.model.requests])
    assert await owner.outcome("approve", proposal) == "applied"
    assert (await admin.node("long"))["func"] == LONG.replace("* 200;", "* 2000;")
    assert await owner.outcome("undo", proposal) == "undone"


async def test_a_proposal_is_read_whole_and_replaced_by_its_id(shared):
    ann, change = Chat(shared.user), {"id": "Boiler", "changes": [setting("count", name="30")]}
    first = (await ann.tool("update-flow", **change))["proposalId"]
    read = await ann.tool("get-proposal", proposalId=f" {first.upper()} ")
    assert (read["status"], read["madeBy"]) == ("open", {"tool": "update-flow", "arguments": change})
    assert {node["id"] for node in read["flow"]} == {"t2", "tick", "count"}
    assert (await Chat(shared.user, "bob").attempt("get-proposal", proposalId=first))["error"][
        "code"
    ] == "not_found"

    second = await ann.tool("delete-flow", id="Boiler", replaces=first)
    read = await ann.tool("get-proposal", proposalId=first)
    assert (read["status"], read["supersededBy"]) == ("superseded", second["proposalId"])


async def test_a_proposal_too_large_for_the_model_says_what_is_left_out(shared):
    ann = Chat(shared.user)
    named = {"proposalId": (await ann.update(setting("work", name="x")))["proposalId"]}
    answer = await ann.call("execute-tool", toolName="get-proposal", parameters=named, nodeId="small")
    read = json.loads(answer["result"])
    assert read["tooLargeToShow"] == ["flow"] and read["madeBy"]["tool"] == "update-flow"


async def test_the_call_that_made_a_proposal_is_kept_masked(shared):
    ann = Chat(shared.user)
    for made in (
        await ann.update(setting("work", func=f"const apiKey = '{SECRET}';")),
        await ann.update(setting("unlock", payload="471199")),
        await ann.tool("publish-topic", topic="home/door/pin", payload="471199"),
        await ann.tool("publish-topic", topic="home/alarm/keypad", payload={"code": "471199"}),
    ):
        read = json.dumps(await ann.tool("get-proposal", proposalId=made["proposalId"]))
        assert "madeBy" in read and SECRET not in read and "471199" not in read


async def test_what_waits_and_what_changed_is_shown_to_its_author_and_to_approvers(shared):
    cy, bob, owner = (Chat(shared.user, name) for name in ("cy", "bob", "owner"))
    kept, dropped = [await cy.update(setting(key, name="new")) for key in ("work", "out")]
    assert await cy.outcome("reject", dropped) == "rejected"
    assert ids((await cy.tool("list-proposals"))["waiting"]) == ids([kept])
    assert ids((await owner.tool("list-proposals"))["waiting"]) >= ids([kept])
    assert (await bob.tool("list-proposals"))["waiting"] == (await bob.tool("list-changes"))["events"] == []

    now = datetime.now(ZONE)
    today = await cy.tool("list-changes", since=" Today ", until=str(now.date()))
    assert today["since"] == now.replace(hour=0, minute=0, second=0).isoformat(timespec="seconds")
    newest = today["events"][0]
    assert (newest["event"], newest["proposalId"]) == ("rejected", dropped["proposalId"])
    assert datetime.fromisoformat(newest["time"]).utcoffset() == now.utcoffset()
    soon = f"{now + timedelta(minutes=2):%Y-%m-%d %H:%M}"
    for period in ({"since": "yesterday", "until": "yesterday"}, {"since": soon}):
        assert (await cy.tool("list-changes", **period))["events"] == []
    assert (await cy.tool("list-changes", until=soon))["events"] == today["events"]
    for unclear in ("last week", "0001-01-01", 5):
        assert "yesterday" in (await cy.attempt("list-changes", since=unclear))["error"]["message"]


async def test_a_shared_users_conversations_see_nothing_of_each_other(shared):
    one, other = Chat(shared.user, "kiosk"), Chat(shared.user, "kiosk")
    await one.outcome("reject", await one.update(setting("out", name="mine")))
    await one.update(setting("work", name="mine"))
    await one.tool("remember", key="room", value="12")
    for tool, part in (("list-proposals", "waiting"), ("list-changes", "events"), ("list-memories", "facts")):
        assert (await one.tool(tool))[part] and not (await other.tool(tool))[part]


async def test_a_user_reads_their_own_notes_and_tokens(shared):
    dee, eve = Chat(shared.user, "dee"), Chat(shared.user, "eve")
    await dee.tool("remember", key="boiler", value="in the cellar")
    await dee.tool("set_user_preference", key="units", value="°C")
    assert await dee.tool("list-memories") == {
        "preferences": {"units": "°C"},
        "facts": {"boiler": "in the cellar"},
    }
    assert await eve.tool("list-memories") == {"preferences": {}, "facts": {}}
    await dee.ask("Hello")
    usage = await dee.tool("get-usage")
    assert (usage["used"], usage["limit"], usage["left"]) == (18, 5000, 4982)
    assert datetime.fromisoformat(usage["resetsAt"]).astimezone(UTC).hour == 0
    assert (await eve.tool("get-usage"))["used"] == 0
