"""Makes a `ScriptedModel` refuse what a provider's documentation says that the provider refuses."""

import json
import re

from aiohttp import web

from flowhand.typed.subschemas import subschemas
from tests.support.model import says
from tests.support.provider_wires import data


def refused(message, status=400, **fields):
    error = {"message": message, "type": "invalid_request_error", **fields}
    return web.json_response({"error": error}, status=status)


def serves(body):
    async def route(_):
        return web.json_response(body)

    return route


def schema_fault(tools):
    """The first rule of OpenAI, Anthropic, llama.cpp or Ollama that these names and schemas break."""
    if len(tools) > 128:
        return "Invalid 'tools': array too long"
    for name, schema in tools.items():
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name):
            return f"Invalid name {name}"
        if schema.get("type") != "object" or schema.keys() & {"oneOf", "anyOf", "allOf", "enum", "not"}:
            return f"{name}: input_schema does not support oneOf, allOf, or anyOf at the top level"
        if not all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", key) for key in schema["properties"]):
            return f"{name}: Property keys should match pattern"
        if not all(isinstance(part, dict) and "$ref" not in part for part in schema["properties"].values()):
            return f"{name}: Ollama cannot read a property"
        for part in (part for _, part in subschemas(schema) if isinstance(part, dict)):
            if "\\d" in part.get("pattern", "") or part.get("maxLength", 0) >= 2000:
                return f"{name}: failed to parse grammar"
            if part.get("type") == "array" and "items" not in part:
                return f"{name}: array schema missing items"
    return None


def functions(request):
    return {tool["function"]["name"]: tool["function"]["parameters"] for tool in request.get("tools", ())}


def reasoning_model(request, *, has_none=True):
    """OpenAI's models from GPT-5.6 on, on Chat Completions. Returns the refusal, if there is one."""
    effort = request.get("reasoning_effort")
    if "max_tokens" in request:
        return refused("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if effort == "none" and not has_none:
        return refused("Unsupported value: 'reasoning_effort' does not support 'none' with this model.")
    if "temperature" in request and effort != "none":
        return refused("Unsupported value: 'temperature' does not support 0.2 with this model.")
    if "tools" in request and effort != "none":
        return refused(
            "Function tools with reasoning_effort are not supported in /v1/chat/completions. "
            "Use /v1/responses or set reasoning_effort to 'none'."
        )
    return refused(fault) if (fault := schema_fault(functions(request))) else None


def responses_fault(request):
    known = {"model", "input", "stream", "store", "include", "max_output_tokens", "tools", "text"}
    if unknown := request.keys() - known:
        return refused(f"Unsupported parameter: '{unknown.pop()}' is not supported with this model.")
    if any("name" not in tool for tool in request.get("tools", ())):
        return refused("Missing required parameter: 'tools[0].name'.")
    return None


def response_events(*texts, items=(), end="completed"):
    events = [{"type": "response.created", "response": {"error": None}}]
    events += [{"type": "response.output_text.delta", "delta": text} for text in texts]
    events += [{"type": "response.output_item.done", "item": item} for item in items]
    events += [{"type": f"response.{end}", "response": {"usage": {"input_tokens": 11, "output_tokens": 7}}}]
    return [data(event, event["type"]) for event in events]


class Ollama:
    """Tells its context only for a loaded model, and notes each prompt that it would have cut."""

    def __init__(self, server, name, context):
        self.name, self.context, self.loaded, self.cut = name, context, False, []
        server.routes |= {"/api/ps": self._running, "/api/generate": self._load}
        server.respond = self.answer

    def answer(self, request):
        prompt = json.dumps([request["messages"], request.get("tools")], ensure_ascii=False)
        if len(prompt) / 3.5 > self.context:
            self.cut.append(request)
        return says("Fine.")

    async def _running(self, _):
        entry = {"name": f"{self.name}:latest", "context_length": self.context}
        return web.json_response(
            {"models": [{"name": "other", "context_length": 2**17}, *[entry] * self.loaded]}
        )

    async def _load(self, request):
        self.loaded = (await request.json())["model"] == self.name
        return web.json_response({"done": True, "done_reason": "load"})
