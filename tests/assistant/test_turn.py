"""A turn, seen from the wire."""

import asyncio
import json

import pytest

from tests.support.model import CUT, calls, delta, ending, fails, last_message, says

pytestmark = pytest.mark.asyncio(loop_scope="module")

KEY = "sk-proj-Zq81mVb7Lk02nXc5Rt93hYw4Pd6s"
TAB = [
    {"id": "tab1", "type": "tab", "label": "Garage"},
    {"id": "n1", "type": "function", "z": "tab1", "name": "Door check", "func": f"const apiKey = '{KEY}';"},
]


@pytest.fixture(scope="module")
def worker_settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("operator")
    profiles = {
        "guided": {"toolCalls": "guided"},
        "tiny": {"temperature": 0.1},
        "small": {"promptTokens": 700},
        "kiosk": {"enableTools": False, "enableMemory": False, "scenarios": ["learning"]},
    }
    (folder / "profiles.json").write_text(json.dumps({"profiles": profiles, "users": {"visitor": "kiosk"}}))
    return {
        "profiles_file": folder / "profiles.json",
        "locales_dir": folder,
        "turn_timeout_seconds": 6,
        "tool_steps": 3,
        "log_level": "debug",
    }


def roles(request):
    return [message["role"] for message in request["messages"]]


def system(request):
    return request["messages"][0]["content"]


def said(request):
    return [*(message["content"] for message in request["messages"][1:-1]), last_message(request)]


async def history(user, **fields):
    return [message["content"] for message in (await user.call("history", **fields))["history"]]


async def test_the_last_ten_messages_reach_the_model(shared):
    shared.model.respond = lambda request: says(f"a{last_message(request)}")
    for number in range(8):
        await shared.user.ask(f"q{number}")
    sent = said(shared.model.requests[-1])
    assert sent == [text for n in range(2, 7) for text in (f"q{n}", f"aq{n}")] + ["q7"]
    assert await history(shared.user, limit=3) == ["aq6", "q7", "aq7"]


async def test_given_history_counts_only_while_none_is_stored(shared):
    given = [{"role": role, "content": role} for role in ("system", "user", "tool", "assistant")]
    await shared.user.ask("one", history=given)
    await shared.user.ask("two", history=given)
    first, second = map(said, shared.model.requests)
    assert (first, second) == (["user", "assistant", "one"], ["one", "You said: one", "two"])


async def test_a_silent_turn_leaves_nothing(shared):
    shared.model.will(calls(("remember", {"key": "pump", "value": "is red"})))
    assert (await shared.user.ask("the pump is red", silent=True))["status"] == "ok"
    stats = (await shared.user.call("memory-stats"))["stats"]
    assert (stats["messages"], stats["facts"]) == (0, 0)


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (lambda _: fails(401, f"Incorrect API key provided: {KEY}"), "model_auth"),
        (lambda _: fails(500, f"crashed on {KEY}"), "model_unavailable"),
        (lambda _: ["Half an ans", 0.1, CUT], "model_unavailable"),
        (lambda _: says(), "model_unavailable"),
        (lambda _: [asyncio.Event()], "timeout"),
    ],
    ids=["key", "broken", "cut", "empty", "hangs"],
)
async def test_a_failed_model_gives_error_and_done_and_is_kept_from_the_next_prompt(shared, reply, code):
    shared.model.respond = reply
    done = await shared.user.ask("hello")
    assert (done["status"], done["error"]["code"]) == ("error", code)
    assert shared.user.events(type="error")[0]["code"] == code
    assert ("FLOWHAND_TURN_TIMEOUT_SECONDS" in done["error"]["message"]) == (code == "timeout")
    assert KEY not in json.dumps(shared.user.events())
    question, answer = (await shared.user.call("history"))["history"]
    assert (question["content"], question["status"], answer["status"]) == ("hello", "error", "error")
    assert (answer["content"], answer["error"]) == (done["text"], done["error"])
    shared.model.reset()
    await shared.user.ask("again")
    assert said(shared.model.requests[0]) == ["again"]


async def test_an_answer_that_hit_the_token_limit_is_truncated(shared):
    shared.model.will(["It goes on and", *ending("length")])
    assert (await shared.user.ask("hello"))["status"] == "truncated"


async def test_reasoning_is_no_part_of_the_answer(shared):
    shared.model.will(says(delta(reasoning_content="Hm."), 0.1, "<thi", 0.1, "nk>More.</think>\n", "Yes."))
    assert (await shared.user.ask("hello"))["text"] == "Yes."
    assert "".join(event["content"] for event in shared.user.events(type="reasoning")) == "Hm.More."


async def test_reasoning_with_no_opening_tag_is_out_of_the_answer_and_the_history(shared):
    looking = calls(("get_user_preferences", {}), text="Looking.")
    shared.model.will(looking, says("They want ", 0.1, "a yes.\n</th", 0.1, "ink>\n\nYes."))
    assert (await shared.user.ask("hello"))["text"] == "Looking.\n\nYes."
    assert await history(shared.user) == ["hello", "Looking.\n\nYes."]
    assert "".join(event["content"] for event in shared.user.events(type="reasoning")) == "They want a yes.\n"


async def test_cancel_stops_the_running_turn_and_the_next_one_runs(shared):
    user = shared.user
    shared.model.will(says("So far", asyncio.Event()))
    first, second = await user.send("one"), await user.send("two")
    await user.event("token", first)
    assert (await user.call("cancel"))["target"] == first
    done = await user.done(first)
    assert (done["status"], done["text"]) == ("cancelled", "So far")
    assert (await user.done(second))["status"] == "ok"
    assert await history(user) == ["one", "So far", "two", "You said: two"]
    assert said(shared.model.requests[1]) == ["two"]
    await shared.model.until(lambda: shared.model.open == 0)


async def test_cancel_ends_a_waiting_request_at_once_and_never_another_users(shared):
    user, gate = shared.user, asyncio.Event()
    shared.model.will(says("Busy", gate))
    first, _ = await user.send("one"), await user.send("two", requestId=2)
    await user.event("token", first)
    assert (await user.call("cancel", to="other/home", target=first))["error"]["code"] == "not_found"
    await user.call("cancel", target="2")
    assert (await user.done(2))["status"] == "cancelled"
    gate.set()
    assert (await user.done(first))["status"] == "ok"
    await user.ask("three")
    assert [last_message(request) for request in shared.model.requests] == ["one", "three"]


async def test_languages_never_leak_between_concurrent_turns(shared, locales):
    user, gate = shared.user, asyncio.Event()
    shared.model.respond = lambda request: says(gate, system(request))
    tags = [locale.tag for locale in locales]
    sent = {tag: await user.send("?", to=f"poly/{tag}", language=tag.upper()) for tag in tags}
    await shared.model.asked(10)
    gate.set()
    for tag, request_id in sent.items():
        done = await user.done(request_id, f"poly/{tag}")
        assert done["text"] == locales.get(tag).scenarios["general"].system_prompt
        assert user.events(request_id, f"poly/{tag}", "start")[0]["language"] == tag


async def test_a_conversation_keeps_its_language_and_errors_speak_it(shared, locales):
    await shared.user.ask("Wie kann ich eine Nachricht um fünf Sekunden verzögern?")
    shared.model.will(fails(401))
    done = await shared.user.ask("ok")
    assert [start["language"] for start in shared.user.events(type="start")] == ["de", "de"]
    assert done["error"]["message"] == locales.get("de").text("model.auth", model="scripted", status=401)


async def test_a_language_with_no_locale_gets_english_prompts_and_its_own_answer(shared):
    await shared.user.ask("hoi", language="nl")
    assert shared.user.events(type="start")[0]["language"] == "en-US"
    assert "whose tag is nl" in system(shared.model.requests[0])


async def test_a_keyword_takes_over_runs_its_tool_and_leaves_history_as_typed(shared, locales):
    user = shared.user
    shared.model.will(says("It checks the door."))
    await user.ask("Explain the CURRENT flow", scenario="learning", selectedFlow={"id": "tab1"}, flowData=TAB)
    start, call, result = (user.events(type=kind)[0] for kind in ("start", "tool_call", "tool_result"))
    assert (start["scenario"], call["tool"], call["params"]) == ("development", "get-flow", {"id": "tab1"})
    assert result["ok"] and result["callId"] == call["callId"]
    preface = locales.english.scenarios["development"].keywords[0].new_human_prompt
    asked = last_message(shared.model.requests[0])
    assert "Door check" in asked and asked.endswith(f"{preface}\n\nExplain the CURRENT flow")
    assert await history(user) == ["Explain the CURRENT flow", "It checks the door."]


async def test_a_literal_message_is_no_command_and_matches_no_keyword(shared):
    await shared.user.ask("@tools:get-settings for the current flow", literal=True)
    assert not shared.user.events(type="tool_call")


async def test_an_unknown_scenario_is_plain_chat(shared):
    await shared.user.ask("hello", scenario="nonesuch")
    assert "tools" not in shared.model.requests[0]


async def test_a_tool_command_runs_first_and_the_model_explains(shared):
    await shared.user.ask("@tools:set_user_preference|['units', 'fahrenheit']")
    assert shared.user.events(type="tool_call")[0]["params"] == {"key": "units", "value": "fahrenheit"}
    assert "tools" not in shared.model.requests[0]
    await shared.user.ask("how warm is it?", to=shared.user.home + "-elsewhere")
    assert "fahrenheit" in system(shared.model.requests[1])


async def test_a_small_models_prompt_starts_as_the_last_one_did_whatever_is_recalled(shared):
    user = shared.user
    await user.call("execute-tool", toolName="set_user_preference", parameters=["units", "kelvin"])
    await user.call("execute-tool", toolName="remember", parameters=["boiler", "The boiler is called Berta"])
    for message in ("Hello", "Tell me a joke about a boiler"):
        await user.ask(message, scenario="general", nodeId="guided")
    first, second = (request["messages"] for request in shared.model.requests)
    assert second[:2] == first
    assert "kelvin" in first[0]["content"]
    assert "Berta" in second[-1]["content"]
    await user.ask("Create a flow that logs the boiler's temperature", scenario="general")
    assert system(shared.model.requests[-1]).count("kelvin") == 1


async def test_the_model_calls_tools_side_by_side_and_answers_without_one_that_failed(shared):
    user = shared.user
    shared.model.will(
        calls(("get-flow", {"id": "x"}), ("get_user_preferences", {}), text="Looking."), says("No.")
    )
    done = await user.ask("hello")
    assert (done["status"], done["text"]) == ("ok", "Looking.\n\nNo.")
    assert "".join(event["content"] for event in user.events(type="token")) == done["text"]
    assert {each["tool"]: each["ok"] for each in user.events(type="tool_result")} == {
        "get-flow": False,
        "get_user_preferences": True,
    }
    (error,) = user.events(type="error")
    assert error["code"] == "tool_failed" and "FLOWHAND_NODERED_URL" in error["message"]
    assert roles(shared.model.requests[1]) == ["system", "user", "assistant", "tool", "tool"]


async def test_a_model_that_never_stops_calling_tools_is_made_to_answer(shared):
    looping = calls(("get_user_preferences", {}))
    shared.model.respond = lambda request: looping if "tools" in request else says("Enough.")
    assert (await shared.user.ask("hello"))["text"] == "Enough."
    assert len(shared.model.requests) == 4


async def test_broken_arguments_never_run(shared):
    broken = {"index": 0, "id": "c", "function": {"name": "remember", "arguments": '{"key":"a","value":"b'}}
    shared.model.will([delta(tool_calls=[broken]), *ending("tool_calls")], says("Sorry."))
    assert (await shared.user.ask("hello"))["status"] == "ok"
    assert (await shared.user.call("memory-stats"))["stats"]["facts"] == 0


@pytest.mark.parametrize("rejects", [False, True], ids=["configured", "found out"])
async def test_a_model_without_native_tool_calls_gets_guided_steps(shared, rejects):
    step = {"tool": "remember", "arguments": {"key": "boiler", "value": "in the cellar"}}
    shared.model.will(*[fails(400, "tiny does not support tools")] * rejects)
    shared.model.will(says(f"```json\n{json.dumps(step)}\n```"), says('{"tool":"none"}'), says("Noted."))
    done = await shared.user.ask(
        "Remember: the boiler is in the cellar", nodeId="tiny" if rejects else "guided"
    )
    assert done["text"] == "Noted."
    assert shared.model.requests[rejects]["response_format"]["type"] == "json_schema"
    assert (
        "cellar"
        in (await shared.user.call("search", query="boiler", category="facts"))["results"][0]["content"]
    )


async def test_the_prompt_keeps_to_its_budget(shared):
    for number in range(4):
        await shared.user.ask(f"{number} " + "word " * 80, nodeId="small")
    assert roles(shared.model.requests[-1]) == ["system", "user", "assistant", "user"]
    assert (await shared.user.ask("word " * 1000, nodeId="small"))["error"]["code"] == "too_large"


async def test_a_pinned_profile_binds_chat_commands_and_calls(shared):
    user, to = shared.user, "visitor/home"
    await user.ask("hello", to, nodeId="guided", scenario="development")
    assert user.events(to=to, type="start")[0]["scenario"] == "learning"
    assert "tools" not in shared.model.requests[0]
    assert (await user.ask("@tools:get_user_preferences", to))["error"]["code"] == "forbidden"
    assert (await user.call("execute-tool", to, toolName="get_user_preferences"))["error"][
        "code"
    ] == "forbidden"
    assert await history(user, to=to) == []
    assert (await user.ask("hello", nodeId="nonesuch"))["error"]["code"] == "unknown_profile"


async def test_a_secret_reaches_no_model_event_history_or_log(shared):
    user, old = shared.user, [{"role": "user", "content": f"my key is {KEY}"}]
    await user.ask(f"why does {KEY} fail in the current flow?", flowData=TAB, history=old)
    await user.ask(f'@tools:remember|{{"key":"api","value":"{KEY}"}}')
    await user.ask("how do I renew my access token?")
    assert last_message(shared.model.requests[-1]) == "how do I renew my access token?"
    stored = [await user.call("history"), await user.call("search", query="api")]
    assert KEY not in json.dumps([shared.model.requests, user.events(), stored]) + shared.worker.log


async def test_logs_have_the_request_id_and_no_message_text(shared):
    done = await shared.user.ask("aubergine")
    lines = [json.loads(line) for line in shared.worker.log.splitlines()]
    assert [line["event"] for line in lines if line.get("request_id") == done["requestId"]] == [
        "turn finished"
    ]
    assert "aubergine" not in shared.worker.log


async def test_an_operators_scenario_is_picked_up_without_a_restart(shared, worker_settings):
    folder = worker_settings["locales_dir"] / "en-US"
    folder.mkdir()
    boiler = {"name": "Boiler", "systemPrompt": "Help at {{site}} in {{lang}}. Keep {{payload}}."}
    (folder / "scenarios.json").write_text(json.dumps({"scenarios": {"boiler": boiler}}))
    while "boiler" not in (await shared.user.call("scenarios"))["scenarios"]:
        await asyncio.sleep(0.2)
    await shared.user.ask("hello", scenario="boiler", dynamicData={"site": "{{lang}} North"})
    assert system(shared.model.requests[0]) == "Help at {{lang}} North in en-US. Keep {{payload}}."
