"""Makes a flow of a task's `solution`, to show that its script can be passed."""

import json
from pathlib import Path

from tests.eval.task import API, ZONE, function, listen, node, publish

_WORDS = Path(__file__).with_name("solution.js").read_text("utf-8")


def solved(task):
    topics = task.script.topics
    actions = [action.split() for actions, _ in task.script.steps for action in actions]
    inputs = sorted({topics[word] for word, *_ in actions if word in topics})
    endpoints = sorted({(word.lower(), rest[0]) for word, *rest in actions if word in ("GET", "POST")})
    start = f"const TOPICS = {json.dumps(topics)}, ZONE = '{ZONE}';\n{_WORDS}\n{task.solution}"
    logic = function("logic", "context.get('receive')(msg);", "", initialize=start)
    nodes = [
        *(listen(f"in{at}", topic, "logic") for at, topic in enumerate(inputs)),
        *(
            node(f"http{at}", "http in", "logic", method=how, url=url)
            for at, (how, url) in enumerate(endpoints)
        ),
        publish("out", ""),
    ]
    replies, requests = [], []
    if endpoints:
        replies.append(node("reply", "http response"))
    if hook := next((topic for topic in topics.values() if topic.startswith("POST ")), None):
        requests.append(node("ask", "http request", "", method="POST", url=API + hook.split()[1]))
    elif API in task.message:
        requests.append(node("ask", "http request", "logic", method="GET", url=f"{API}/page", ret="obj"))
    wires = [["out"], *([each["id"] for each in port] for port in (replies, requests))]
    return [*nodes, logic | {"outputs": 3, "wires": wires}, *replies, *requests]
