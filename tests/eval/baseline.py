"""The same model without Flowhand: it is asked for flow JSON, which is deployed as an import would be."""

import json

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from flowhand.errors import Failure
from flowhand.flows.export import read_export
from flowhand.llm.models import Meter, Question
from tests.eval.task import BROKER, TAB, ZONE, change, listen, on_tab, publish, switch

_INSTRUCTIONS = f"""You are an expert in Node-RED. Reply with the complete flow as one line of JSON: an \
array of nodes, as the editor imports it. Use only the nodes that come with Node-RED, such as inject, \
mqtt in, mqtt out, http in, http response, http request, function, switch, change, template, delay, \
trigger and rbe. Give each node an id, a type, its settings and its wires. Leave out the tab, x, y and z. \
The MQTT broker exists already, with the id {BROKER}. If you are given a flow, reply with all of it, \
changed as asked. Node-RED runs in UTC, and the user's time zone is {ZONE}."""
_EXAMPLE = [
    listen("n1", "attic/wind", "n2"),
    switch("n2", "gte", 40, "n3"),
    change("n3", "close", "n4"),
    publish("n4", "attic/window"),
]


def compact(nodes):
    return json.dumps(nodes, ensure_ascii=False, separators=(",", ":"))


class Baseline:
    def __init__(self, models, bench):
        self._models, self._bench = models, bench

    async def attempt(self, task, record):
        """Deploys its answer, or gives the outcome and why there is nothing to judge."""
        flow = f"The flow:\n{compact(task.start)}\n\n" if task.start else ""
        said = [self._bench.filled(task.message), task.answer, task.place, task.amendment, task.afterwards]
        messages = [
            SystemMessage(_INSTRUCTIONS),
            HumanMessage("When attic/wind reaches 40, send close to attic/window."),
            AIMessage(compact(_EXAMPLE)),
            HumanMessage(flow + " ".join(filter(None, said))),
        ]
        question = Question(messages, schema={"type": "array", "items": {"type": "object"}})
        reply = await self._models.ask(self._models.profiles.select("eval", None), question, Meter())
        record |= {"said": reply.text, "outputTokens": reply.usage.output_tokens}
        try:
            nodes = self._imported(read_export(reply.text))
        except Failure:
            return "declined", "cut off at the token limit" if reply.truncated else "not flow JSON"
        if not nodes:
            return "declined", "no nodes"
        if not task.buildable:
            return "wrong", "wrote a flow for what cannot be built"
        if refused := self._bench.refusal(nodes):
            return "wrong", f"not deployed: {refused}"
        await self._bench.deploy(nodes)
        return None

    def _imported(self, nodes):
        """In the model's favour, every node gets a tab and a place, and every MQTT node the right broker."""
        drawn = [node for node in nodes if node.get("type") not in ("tab", "mqtt-broker")]
        return [
            node | {"z": TAB} | ({"broker": BROKER} if node.get("type") in ("mqtt in", "mqtt out") else {})
            for node in on_tab(drawn)
        ]
