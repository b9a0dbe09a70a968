"""The `build-flow` tool: `create-flow` for a sketch."""

import asyncio
from collections.abc import Iterable
from typing import Any

from flowhand.flows.sketch.compiler import compile_sketch
from flowhand.flows.sketch.steps import Sketch
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.palette import LivePalette
from flowhand.tools.tool import Tool, ToolContext

_DESCRIPTION = """Propose a new flow from a list of steps. Ids, defaults, the broker and the layout are added.
Each step feeds the next. `do` and what it takes:
Starts: on_mqtt(topic), on_http(method, path), every(amount, unit), at(time "07:30", days).
Filters: if(field, is, value), else, stays(field, is, value, amount, unit: passes once the condition has \
held that long), silent_for(amount, unit: passes when messages stop), only_changes, delay(amount, unit), \
at_most_every(amount, unit).
Values: take(field), set(message), convert(from, to), compute(formula: JavaScript over `value`), count, \
average(amount), code(code: a function node's body).
Outputs: publish(topic, message), respond(message), request(method, url, message), debug(message). The step \
after an output gets the same message as it did, but after a GET request gets the reply.
Any installed node or config node: node(type, properties).
`field` is a name or path in the payload, or "value" for all of it. `message` is text or JSON with {{value}} \
or {{field}}; without it the payload is sent. A url or a topic to publish to may hold them too, and each is \
encoded for its place. An `if` right after an output is another case beside the last `if`."""


def build_tool(nodered: NodeRed, palette: LivePalette, tools: Iterable[Tool]) -> Tool:
    """`tools` has `create-flow`, which does the checking and proposing."""
    create = next(tool for tool in tools if tool.name == "create-flow")

    async def build(context: ToolContext, sketch: Sketch) -> Any:
        nodes = await asyncio.to_thread(compile_sketch, sketch, await nodered.graph(), await palette.get())
        return await create.run(context, {"flow": nodes, "label": sketch.label})

    return Tool.typed("build-flow", _DESCRIPTION, Sketch, build)
