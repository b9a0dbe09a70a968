"""The chat page, in a browser, on a real gateway, worker and Node-RED."""

import asyncio
import json
import re
import signal

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.browser.chatting import MARKUP, garage, rework, running
from tests.changes.site import SECRET, new_flow, setting
from tests.support.gateway import Gateway
from tests.support.model import calls, delta, fails, last_message, says
from tests.support.worker import own_settings

pytestmark = pytest.mark.asyncio(loop_scope="module")
slow = pytest.mark.slow


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _stack(broker, redis_server, tmp_path_factory):
    async with running(broker, redis_server, tmp_path_factory.mktemp("page")) as stack:
        yield stack


@pytest_asyncio.fixture(loop_scope="module")
async def stack(_stack):
    if await _stack.admin.flows() != garage():
        await _stack.admin.deploy(garage(), "full")
    async with _stack.one_test():
        yield _stack


async def test_an_answer_streams_and_survives_a_reload_while_another_browser_chats(stack):
    ann, bob = await stack.page(), await stack.page()
    await ann.ask("Hello", "Good morning.")
    rest = await ann.half_answered()
    await bob.ask("Who is there?", "Only Bob.")
    await ann.page.reload()
    await expect(ann.chat.locator(".markdown")).to_have_text(["Good morning.", "One"])
    rest.set()
    await ann.answered()
    await expect(ann.chat.locator(".question")).to_have_text(["Hello", "Count to two"])
    await expect(ann.answer).to_have_text("One, two")
    await expect(bob.chat.locator(".markdown")).to_have_text(["Only Bob."])
    assert len(stack.model.requests) == 3
    assert "token" not in ann.page.url
    assert [url for url in stack.browser.requests if not url.startswith(stack.gateway.url)] == []


async def test_a_proposal_is_drawn_approved_and_after_a_reload_undone(stack):
    ann = await stack.page(permissions=["clipboard-read", "clipboard-write"])
    await ann.propose("update-flow", id="t1", changes=rework(MARKUP))
    for mark, label in {"added": "<img src=x", "changed": "Checked", "removed": "Log"}.items():
        await expect(ann.card.locator(f".node.{mark} .label")).to_contain_text([label])
    for mark, count in {"": 3, ".added": 1, ".removed": 1}.items():
        await expect(ann.card.locator(f".wire{mark}")).to_have_count(count)
    await ann.holds_no_markup(stack.browser)
    await ann.button("Copy JSON").click()
    await expect(ann.button("Copied")).to_be_visible()
    copied = await ann.page.evaluate("navigator.clipboard.readText()")
    assert {"t1", "go", "work"} < {node["id"] for node in json.loads(copied)} and SECRET not in copied
    assert await stack.admin.flows() == garage()

    await ann.decide("Approve", "applied")
    assert (await stack.admin.node("work"))["name"] == "Checked"
    await ann.page.reload()
    await ann.offered("Undo", "Copy JSON")
    await ann.decide("Undo", "undone")
    assert await stack.admin.flows() == garage()


async def test_an_unnamed_node_is_drawn_with_its_topic_only_if_that_is_one(stack):
    ann = await stack.page()
    kinds = {"inject": "garage/door", "trigger": "topic"}
    flow = [{"id": kind, "type": kind, "topic": topic, "wires": [[]]} for kind, topic in kinds.items()]
    await ann.propose("create-flow", flow=flow, label="Door")
    await expect(ann.card.locator(".node .label")).to_have_text(["garage/door", "trigger"])


async def test_markup_and_a_remote_image_stay_text(stack):
    await (await stack.page()).sees_markup_as_text(stack.browser)


MARKDOWN = {
    "# Title\ntext": "<h3>Title</h3><p>text</p>",
    "**a** *b* ~~c~~ `d` ***e***": (
        "<p><strong>a</strong> <em>b</em> <del>c</del> <code>d</code> <strong><em>e</em></strong></p>"
    ),
    "**a *b* c** *d **e** f*": "<p><strong>a <em>b</em> c</strong> <em>d <strong>e</strong> f</em></p>",
    "**`msg.payload`**": "<p><strong><code>msg.payload</code></strong></p>",
    "2 * 3 * 4, msg._msgid and a_b_c, */5 \\*": "<p>2 * 3 * 4, msg._msgid and a_b_c, */5 *</p>",
    "``a ` *b*`` **open": "<p><code>a ` *b*</code> **open</p>",
    "3. a\r\n   - b\r\n\r\n4. c": (
        '<ol start="3"><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>c</p></li></ol>'
    ),
    "> a\n> b\n\n---": "<blockquote><p>a\nb</p></blockquote><hr>",
    "- a\n  ```js\n  <b>\n\n  *x*": "<ul><li><p>a</p><pre><code>&lt;b&gt;\n\n*x*</code></pre></li></ul>",
    "a|b\n-|-:\n1|x\\|y": (
        "<div><table><thead><tr><th>a</th><th>b</th></tr></thead>"
        "<tbody><tr><td>1</td><td>x|y</td></tr></tbody></table></div>"
    ),
    "See https://a.example/x_y_z.": '<p>See <a href="https://a.example/x_y_z">https://a.example/x_y_z</a>.</p>',
    "[a](https://a.example/b_(c)) [d](data:text/html,e) [f](/g)": (
        '<p><a href="https://a.example/b_(c)">a</a> [d](data:text/html,e) [f](/g)</p>'
    ),
    "&lt; <br>": "<p>&amp;lt; &lt;br&gt;</p>",
}
# Writes each text a letter at a time, as a stream does, and strips what is only there for the look.
RENDER = """async (texts) => {
    const { Markdown } = await import("./markdown.js");
    return texts.map((text) => {
        const view = new Markdown((key) => key);
        const first = text.length < 200 ? 0 : text.length;
        for (let end = first; end <= text.length; end++) view.show(text.slice(0, end));
        for (const block of view.element.querySelectorAll(".code")) block.replaceWith(block.lastChild);
        for (const element of view.element.querySelectorAll("*")) {
            for (const name of ["class", "tabindex", "title", "target", "rel"]) element.removeAttribute(name);
        }
        return view.element.innerHTML;
    });
}"""


async def test_markdown_as_models_write_it(stack):
    page = (await stack.page()).page
    assert dict(zip(MARKDOWN, await page.evaluate(RENDER, list(MARKDOWN)), strict=True)) == MARKDOWN
    # A model that is stuck repeats itself.
    stuck = [part * 5000 + "end" for part in ("> ", "- ", "*a ", "[a](", "`a`` ", "_", "|-\n", "-  ")]
    assert all("end" in each for each in await page.evaluate(RENDER, stuck))


@slow
async def test_stop_keeps_what_was_written_and_ends_the_models_work(stack):
    ann = await stack.page()
    await ann.half_answered()
    await ann.button("Stop").click()
    await expect(ann.turns.last.locator(".note")).to_have_text("Stopped.")
    await expect(ann.answer).to_have_text("One")
    await stack.model.until(lambda: stack.model.open == 0)


@slow
async def test_an_amended_card_and_failed_and_stopped_turns_are_marked_after_a_reload(stack):
    ann = await stack.page()
    await ann.sees_failed_and_amended_turns(ann.page.reload)
    await ann.decide("Approve", "applied")
    assert (await stack.admin.node("work"))["name"] == "At 40"


@slow
async def test_a_gateway_that_dies_in_mid_answer_loses_and_repeats_nothing(stack):
    ann = await stack.page()
    stack.model.will(says("One", two := asyncio.Event(), ", two", end := asyncio.Event()))
    await ann.send("Count")
    await expect(ann.answer).to_have_text("One")
    stack.gateway.stop(signal.SIGKILL)
    await expect(ann.turns.last).to_contain_text("Reconnecting")
    two.set()
    await asyncio.to_thread(stack.gateway.start)
    await expect(ann.answer).to_have_text("One, two")
    end.set()
    await ann.answered()
    assert len(stack.model.requests) == 1


@slow
async def test_a_message_that_was_stopped_before_it_got_through_is_not_sent_later(stack):
    ann = await stack.page()
    await ann.page.route("**/ai-sidebar/**", lambda route: route.abort())
    await ann.send("Never mind")
    await expect(ann.turns.last).to_contain_text("Reconnecting")
    await ann.button("Stop").click()
    await expect(ann.chat.get_by_role("alert")).to_contain_text("does not answer")
    await ann.page.unroute("**/ai-sidebar/**")
    await ann.ask("Hello")
    assert [last_message(request) for request in stack.model.requests] == ["Hello"]


@slow
async def test_a_conversation_can_be_left_and_found_again_during_its_first_answer(stack):
    ann = await stack.page()
    await ann.half_answered()
    await ann.button("New conversation").click()
    await expect(ann.turns).to_have_count(0)
    await ann.chat.locator(".session").click()
    await expect(ann.answer).to_have_text("One")


@slow
async def test_a_second_attempt_replaces_the_first_and_repeated_events_are_dropped(stack):
    ann = await stack.page()
    tokens = [(1, 0, "lost"), (2, 0, "a"), (2, 0, "a"), (1, 1, "late"), (2, 1, "b")]
    events = [{"type": "token", "attempt": a, "seq": seq, "content": text} for a, seq, text in tokens]
    body = "".join(f"id: {n}\ndata: {json.dumps(event)}\n\n: heartbeat\n\n" for n, event in enumerate(events))
    await ann.page.route("**/stream-chat", lambda route: route.fulfill(body=body))
    await ann.page.route("**/events/**", lambda route: route.abort())
    async with ann.page.expect_request("**/events/**") as resumed:
        await ann.send("Count")
    assert (await resumed.value).headers["last-event-id"] == "4"
    await expect(ann.answer).to_have_text("ab")


@slow
async def test_a_proposal_with_no_flow_is_shown_once_and_says_when_it_has_expired(stack):
    ann, summary = await stack.page(), "Run the tool pump\nIt cannot be undone.\nSend /approve p1"
    proposal = {"proposalId": "p1", "summary": summary, "reversible": False, "expiresAt": "2000-01-01T00:00Z"}
    done = {"type": "done", "status": "ok", "text": f"{summary}\n\nCheck it.", "proposals": [proposal]}
    await ann.page.route("**/stream-chat", lambda route: route.fulfill(body=f"data: {json.dumps(done)}\n\n"))
    await ann.ask("Pump")
    await expect(ann.answer).to_have_text("Check it.")
    await expect(ann.card.get_by_role("listitem")).to_have_text(["It cannot be undone."])
    await ann.offered("Approve", "Reject")
    await ann.decide("Approve", "expired")
    await ann.offered()


@slow
async def test_a_rehearsal_has_a_part_of_its_own_and_its_payloads_stay_text(stack):
    ann, tried = await stack.page(), f"Rehearsed:\nGiven {MARKUP}, it sent 1.\n! It failed once."
    proposal = {"proposalId": "p1", "summary": f"Create\nRestarts none.\n{tried}\nSend /approve p1"}
    proposal |= {"reversible": True, "expiresAt": "2999-01-01T00:00Z", "rehearsal": {"summary": tried}}
    done = {"type": "done", "status": "ok", "text": "Here.", "proposals": [proposal]}
    await ann.page.route("**/stream-chat", lambda route: route.fulfill(body=f"data: {json.dumps(done)}\n\n"))
    await ann.ask("Fan")
    lines = [f"Given {MARKUP}, it sent 1.", "It failed once."]
    await expect(ann.card.locator(".rehearsal li")).to_have_text(lines)
    await expect(ann.card.get_by_role("listitem")).to_have_text([*lines, "Restarts none."])
    await ann.holds_no_markup(stack.browser)


@slow
async def test_reasoning_and_tool_calls_are_folded_away(stack):
    ann = await stack.page()
    stack.model.will(calls(("remember", {"key": "door", "value": MARKUP})))
    await ann.ask("Remember my door", delta(reasoning_content="Pondering"), "Saved.")
    await expect(ann.chat.locator("summary")).to_have_text([re.compile("remember"), "Reasoning"])
    await expect(ann.chat.locator("details pre:visible")).to_have_count(0)
    await ann.chat.locator("summary").first.click()
    await expect(ann.chat.locator("details pre:visible").first).to_contain_text("<img src=x")
    await expect(ann.answer).to_have_text("Saved.")
    await ann.holds_no_markup(stack.browser)


@slow
async def test_a_failure_and_a_refusal_are_explained_and_can_be_tried_again(stack):
    ann = await stack.page()
    stack.model.will(fails(401))
    await ann.ask("Hello")
    await expect(ann.chat.get_by_role("alert")).to_contain_text("key")
    await ann.button("Try again").click()
    await expect(ann.answer).to_have_text("You said: Hello")
    await ann.ask("a " * 6000)
    await expect(ann.turns.last.get_by_role("alert")).to_contain_text(re.compile("10,?000"))


@slow
async def test_the_pickers_choose_the_texts_the_starters_and_the_prompt(stack, locales):
    ann = await stack.page(locale="zh-HK")
    await expect(ann.page.locator("html")).to_have_attribute("lang", "zh-TW")
    await ann.field.fill("Entwurf")
    await ann.chat.get_by_label("語言", exact=True).select_option("de")
    await ann.chat.get_by_label("Szenario").select_option("learning")
    await expect(ann.field).to_have_value("Entwurf")
    learning = locales.get("de").scenarios["learning"]
    await expect(ann.starters).to_have_text(list(learning.prompt))
    await ann.starters.first.click()
    await ann.answered()
    assert learning.system_prompt[:60] in stack.model.requests[0]["messages"][0]["content"]
    assert learning.prompt[0] in last_message(stack.model.requests[0])
    await ann.chat.get_by_label("Design").select_option("dark")
    await ann.page.reload()
    await expect(ann.button("Senden")).to_be_visible()
    await expect(ann.chat).to_have_css("background-color", "rgb(22, 25, 29)")


@slow
async def test_past_conversations_open_on_a_phone_and_can_be_deleted(stack):
    ann = await stack.page()
    await ann.ask("First", f"```\n{'wide ' * 80}\n```\n{'w' * 300}")
    await ann.button("New conversation").click()
    await ann.ask("Second", "Two.")
    phone = await stack.page(ann.user, viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
    await phone.button("Past conversations").tap()
    await expect(phone.chat.locator(".session span")).to_have_text(["Second", "First"])
    await phone.chat.locator(".session").last.tap()
    await expect(phone.answer).to_contain_text("wide")
    assert await phone.chat.locator(".scroller").evaluate("(it) => it.scrollWidth") <= 360

    await ann.button("Delete").first.click()
    await ann.button("Delete", ann.chat.locator(".confirm")).click()
    await expect(ann.chat.locator(".session span")).to_have_text(["First"])
    await expect(ann.turns).to_have_count(0)


@slow
async def test_the_keyboard_is_enough(stack):
    ann = await stack.page()
    keyboard = ann.page.keyboard
    await keyboard.type("a")
    await keyboard.press("Shift+Enter")
    await ann.field.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    await keyboard.type("b\n")
    await ann.answered()
    assert last_message(stack.model.requests[0]) == "a\nb"
    await ann.propose("create-flow", flow=new_flow(), label="New")
    for key in ("Shift+Tab", "Shift+Tab", "Enter"):
        await keyboard.press(key)
    await expect(ann.card).to_have_attribute("data-status", "rejected")
    await expect(ann.card).to_be_focused()


@slow
async def test_a_card_follows_what_another_browser_or_a_command_decided(stack):
    here = await stack.page()
    await here.propose("update-flow", id="t1", changes=[setting("work", name="New")])
    there = await stack.page(here.user)
    await there.chat.locator(".session").click()
    await there.decide("Approve", "applied")
    await here.decide("Approve", "applied")
    await expect(here.card.locator(".outcome")).to_contain_text("already applied")
    await here.ask("/undo")
    await expect(here.card).to_have_attribute("data-status", "undone")
    await there.page.evaluate("window.dispatchEvent(new Event('focus'))")
    await expect(there.card).to_have_attribute("data-status", "undone")
    await expect(there.turns).to_have_count(2)


@slow
async def test_a_user_who_is_no_approver_is_told_who_can_go_ahead(stack):
    guest = await stack.page("guest")
    await guest.propose("delete-flow", id="t2")
    await expect(guest.card.locator(".node.removed")).to_have_count(2)
    await guest.offered("Reject", "Copy JSON")
    await expect(guest.card).to_contain_text("An approver can go ahead")


@slow
async def test_signing_in_with_a_token_as_people_paste_it(stack):
    ann, token = await stack.visit(stack.gateway.url), stack.gateway.tokens["owner"]

    async def enter(text):
        await ann.page.get_by_label("Token").fill(text)
        await ann.button("Sign in").click()

    for pasted in (f' "{token}" ', f"owner={token}", f"Bearer {token}", stack.gateway.page()):
        await enter(pasted)
        await ann.button("Sign out").click()
    for wrong in ("wrong", "пароль"):
        await ann.page.reload()
        await enter(wrong)
        await expect(ann.page.get_by_role("alert")).to_have_text("The gateway does not know this token.")


@slow
async def test_with_no_worker_it_says_so_and_a_question_waits_through_a_reload(
    stack, broker, redis_server, tmp_path
):
    with Gateway(tmp_path / "alone", own_settings(broker, redis_server)) as gateway:
        ann = await stack.visit(gateway.page())
        await expect(ann.chat.locator(".banner")).to_contain_text("model is set up")
        async with ann.page.expect_response("**/stream-chat"):
            await ann.send("Anybody?")
        await ann.page.reload()
        await expect(ann.turns).to_have_text([re.compile("Anybody.*Waiting")])


@slow
@pytest.mark.parametrize("width", [375, 1280])
async def test_a_card_shows_all_of_long_code_as_text(stack, width):
    rows = [
        f"// {MARKUP} **bold** `$&`",
        f"msg.key = '{'k ' * 150}{'x' * 200}';",
        "if (msg.a) {",
        "\tb()",
        "}",
    ]
    ann = await stack.page(viewport={"width": width, "height": 1400})
    await ann.propose("create-flow", flow=new_flow(func="\n".join([*rows, "// a\u202eb\rreturn msg;"])))
    shown = [f"+ {row}" for row in (*rows, "// a<U+202E>b<U+000D>", "return msg;")]
    assert await ann.card.locator(".diff .value").all_text_contents() == shown
    assert await ann.card.evaluate("(card) => card.scrollWidth <= card.clientWidth")
    await ann.holds_no_markup(stack.browser)


@slow
async def test_a_tall_card_comes_into_view_at_its_top(stack):
    ann = await stack.page(viewport={"width": 1280, "height": 600})
    await ann.propose("create-flow", flow=new_flow(func="msg.a = 1;\n" * 80 + "return msg;"))
    await expect(ann.card.locator("h2")).to_be_in_viewport()
    await expect(ann.card.locator("footer")).not_to_be_in_viewport()
