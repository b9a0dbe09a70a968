"""A `</think>` with no opening tag."""

import asyncio

import pytest
from langchain_core.messages import AIMessageChunk, HumanMessage

from flowhand.llm.reply import Reply
from tests.support.model import says

ABOUT_IT = "What does </think> mean?"


async def answers(question, text):
    """For the text whole, and a character at a time."""
    found = set()
    for pieces in ([text], text):
        reply = Reply([HumanMessage(question)], None)
        for piece in pieces:
            await reply.add(AIMessageChunk(piece))
        await reply.end()
        found.add(reply.text)
    return found


@pytest.mark.parametrize(
    ("question", "text", "answer"),
    [
        ("Hi", "They greet me.\n</think>\n\nHello", "Hello"),
        ("Hi", "Greet them</think>Hello", "Hello"),
        ("Hi", "Greet them. </think> Hello", "Hello"),
        ("Hi", 'A 5" pipe </think>\r\nHello', "Hello"),
        ("Hi", "</think>\n\nHello", "Hello"),
        ("Hi", "Only this.</think>", ""),
        ("Hi", "First ```js\ncode\n</think>\n\nAnswer", "Answer"),
        ("Hi", "First ```js code</think>Answer", "Answer"),
        ("Hi", "```\ncode\n</think>\nUse:\n```\ngo()\n```", "Use:\n```\ngo()\n```"),
        ("Hi", "```\n</think>\n```\nHm.\n</think>\nAnswer", "Answer"),
        ("Hi", 'Maybe {"a": 1}?</think>{"a": 2}', '{"a": 2}'),
        (ABOUT_IT, "They ask about </think> here.\n</think>\n\n</think> ends it.", "</think> ends it."),
        (ABOUT_IT, "They ask about a tag.</think>It is </think>.", "It is </think>."),
        (ABOUT_IT, "<think>Easy.</think>\nThe </think> tag ends it.", "The </think> tag ends it."),
    ],
)
async def test_what_precedes_the_tag_is_no_part_of_the_answer(question, text, answer):
    assert await answers(question, text) == {answer}


@pytest.mark.parametrize(
    ("question", "text"),
    [
        (ABOUT_IT, "</think> ends a model's reasoning."),
        (ABOUT_IT, "It is **</think>**, or (</think>). The tag is </think>\nand no more."),
        (ABOUT_IT, "<think> and </think> enclose reasoning."),
        (ABOUT_IT, "Models write <think>Hm.</think>Yes, or ...</think> alone."),
        (ABOUT_IT, '{"text": "Done.</think>b"}'),
        (ABOUT_IT, "Like this:\n<think>\nHm.\n</think>\nYes."),
        ("Which tag ends it?", "It ends with </think> and a line break."),
        ("Which tag ends it?", "Use `</think>`, '</think>' or \"</think>\"."),
        ("Which tag ends it?", "This:\n```\n</think>\n```"),
        ("Copy it", '{"text": "a</think>b"}'),
        ("Hi", "1 < 2 </thin"),
    ],
)
async def test_an_answer_that_names_the_tag_stays_whole(question, text):
    assert await answers(question, text) == {text}


async def test_once_the_model_is_known_its_reasoning_stays_out_of_the_stream(ask, model):
    model.will(
        *[says("Hm", 0.01, "m.</th", 0.01, "ink>", "Yes")] * 2, says("No"), says("One", asyncio.Event())
    )
    assert (await ask()).text == "Yes"
    assert ((await ask()).text, ask.said(), "".join(ask.said("reasoning"))) == ("Yes", ["Yes"], "Hmm.")
    assert ((await ask()).text, ask.said()) == ("No", ["No"])
    asked = asyncio.create_task(ask())
    await asyncio.sleep(0)
    await ask.hears("One")
    asked.cancel()
    await asyncio.gather(asked, return_exceptions=True)
