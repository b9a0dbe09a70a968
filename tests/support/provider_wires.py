"""Each provider's wire format, as replies for a `ScriptedModel`.

`reply` gives a list of events, of which the first `whole(events)` make up the answer. `sent_back` reads a
request that carries tool results, and asserts what the provider demands of one.
"""

import json

from aiohttp import web

from flowhand.default_models import DEFAULT_MODELS
from tests.support.model import delta


def data(chunk, event=None, end="\n\n"):
    name = f"event: {event}\n" if event else ""
    return f"{name}data: {json.dumps(chunk, ensure_ascii=False)}{end}".encode()


def halves(arguments):
    text = json.dumps(arguments) if arguments else ""
    return [text[: len(text) // 2], text[len(text) // 2 :]]


class OpenAI:
    name, model, key_header = "openai", "any-model", "Authorization"
    thought_field = "reasoning"

    def reply(self, *texts, thought=None, calls=(), truncated=False):
        chunks = [delta(role="assistant", content="")]
        chunks += [delta(**{self.thought_field: thought})] if thought else []
        chunks += [delta(content=text) for text in texts]
        for n, (name, arguments) in enumerate(calls):
            opening = {"index": n, "id": f"call_{n}", "type": "function", "function": {"name": name}}
            pieces = [{"index": n, "function": {"arguments": half}} for half in halves(arguments)]
            chunks += [delta(tool_calls=[part]) for part in (opening, *pieces)]
        chunks.append(delta("length" if truncated else "tool_calls" if calls else "stop"))
        chunks.append({"choices": [], "usage": {"prompt_tokens": 11, "completion_tokens": 7}})
        return [*map(data, chunks), b"data: [DONE]\n\n"]

    def whole(self, events):
        return len(events) - 2

    def error(self, status, message):
        return {"error": {"message": message, "type": "server_error", "code": None}}

    def refusal(self, status, message="it broke", **headers):
        return web.json_response(self.error(status, message), status=status, headers=headers)

    def wrong_key(self, key):
        return self.refusal(401, f"Incorrect API key provided: {key}")

    def error_event(self, message):
        return data(self.error(500, message))

    def max_tokens(self, request):
        return request["max_tokens"]

    def tools(self, request):
        return {tool["function"]["name"]: tool["function"]["parameters"] for tool in request["tools"]}

    def sent_back(self, request, thought=None):
        """Triples of a tool's name, its arguments and its result."""
        results = [message for message in request["messages"] if message["role"] == "tool"]
        asked = request["messages"][-len(results) - 1]
        assert asked.get(self.thought_field) == thought
        assert set(asked) <= {"role", "content", "tool_calls", self.thought_field}
        assert isinstance(asked["content"], str | None)
        assert [call["id"] for call in asked["tool_calls"]] == [each["tool_call_id"] for each in results]
        functions = [call["function"] for call in asked["tool_calls"]]
        return [
            (function["name"], json.loads(function["arguments"]), result["content"])
            for function, result in zip(functions, results, strict=True)
        ]


class DeepSeek(OpenAI):
    name, model = "deepseek", DEFAULT_MODELS["deepseek"]
    thought_field = "reasoning_content"


class Anthropic(OpenAI):
    name, model = "anthropic", DEFAULT_MODELS["anthropic"]

    def reply(self, *texts, thought=None, calls=(), truncated=False):
        blocks = []
        if thought:
            signed = [("thinking_delta", "thinking", thought), ("signature_delta", "signature", "c2ln")]
            blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, signed))
        if texts:
            blocks.append(({"type": "text", "text": ""}, [("text_delta", "text", text) for text in texts]))
        for n, (name, arguments) in enumerate(calls):
            pieces = [("input_json_delta", "partial_json", half) for half in halves(arguments)]
            blocks.append(({"type": "tool_use", "id": f"toolu_{n}", "name": name, "input": {}}, pieces))
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": self.model, "content": []}
        events = [
            {
                "type": "message_start",
                "message": message | {"usage": {"input_tokens": 11, "output_tokens": 1}},
            },
            {"type": "ping"},
        ]
        for index, (block, pieces) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": block})
            for kind, field, value in pieces:
                events.append(
                    {"type": "content_block_delta", "index": index, "delta": {"type": kind, field: value}}
                )
            events.append({"type": "content_block_stop", "index": index})
        reason = "max_tokens" if truncated else "tool_use" if calls else "end_turn"
        usage = {"input_tokens": 11, "output_tokens": 7}
        events.append(
            {"type": "message_delta", "delta": {"stop_reason": reason, "stop_sequence": None}, "usage": usage}
        )
        return [data(event, event["type"]) for event in (*events, {"type": "message_stop"})]

    def whole(self, events):
        return len(events) - 1

    def error(self, status, message):
        kind = {401: "authentication_error", 429: "rate_limit_error"}.get(status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": message}}

    def error_event(self, message):
        return data(self.error(500, message), "error")

    def tools(self, request):
        return {tool["name"]: tool["input_schema"] for tool in request["tools"]}

    def sent_back(self, request, thought=None):
        *_, asked, answered = request["messages"]
        assert (asked["role"], answered["role"]) == ("assistant", "user")
        blocks = asked["content"]
        thoughts = [{"type": "thinking", "thinking": thought, "signature": "c2ln"}] if thought else []
        assert blocks[: len(thoughts)] == thoughts
        fields = {"text": {"type", "text"}, "tool_use": {"type", "id", "name", "input"}}
        assert all(set(block) == fields[block["type"]] for block in blocks[len(thoughts) :])
        uses = [block for block in blocks if block["type"] == "tool_use"]
        assert [use["id"] for use in uses] == [result["tool_use_id"] for result in answered["content"]]
        pairs = zip(uses, answered["content"], strict=True)
        return [(use["name"], use["input"], result["content"]) for use, result in pairs]


# What Google takes in place of a signature.
NO_SIGNATURE = "skip_thought_signature_validator"


class Google(OpenAI):
    name, model, key_header = "google", DEFAULT_MODELS["google"], "x-goog-api-key"

    def reply(self, *texts, thought=None, calls=(), truncated=False, reason=None):
        parts = [{"text": thought, "thought": True}] if thought else []
        parts += [{"text": text} for text in texts]
        for n, (name, arguments) in enumerate(calls):
            signed = {"thoughtSignature": "c2ln"} if thought and n == 0 else {}
            parts.append({"functionCall": {"id": f"fc{n}", "name": name, "args": arguments}} | signed)
        chunks = [
            {
                "candidates": [{"content": {"role": "model", "parts": [part]}, "index": 0}],
                "usageMetadata": {"promptTokenCount": 11, "totalTokenCount": 11},
                "modelVersion": self.model,
            }
            for part in parts
        ]
        chunks[-1]["candidates"][0]["finishReason"] = reason or ("MAX_TOKENS" if truncated else "STOP")
        chunks[-1]["usageMetadata"] |= {"candidatesTokenCount": 7, "totalTokenCount": 18}
        return [data(chunk, end="\r\n\r\n") for chunk in chunks]

    def whole(self, events):
        return len(events)

    def error(self, status, message):
        kind = {400: "INVALID_ARGUMENT", 429: "RESOURCE_EXHAUSTED"}.get(status, "INTERNAL")
        return {"error": {"code": status, "message": message, "status": kind}}

    def wrong_key(self, key):
        return self.refusal(400, "API key not valid. Please pass a valid API key.")

    def max_tokens(self, request):
        return request["generationConfig"]["maxOutputTokens"]

    def tools(self, request):
        declared = request["tools"][0]["functionDeclarations"]
        return {
            tool["name"]: tool.get("parametersJsonSchema")
            or tool.get("parameters_json_schema")
            or tool.get("parameters")
            for tool in declared
        }

    def sent_back(self, request, thought=None):
        *_, asked, answered = request["contents"]
        assert (asked["role"], answered["role"]) == ("model", "user")
        parts = [part for part in asked["parts"] if "functionCall" in part]
        assert parts[0].get("thoughtSignature") in (["c2ln"] if thought else [None, NO_SIGNATURE])
        calls = [part["functionCall"] for part in parts]
        results = [part["functionResponse"] for part in answered["parts"]]
        assert [call["name"] for call in calls] == [result["name"] for result in results]
        assert [call["id"] for call in calls] == [result["id"] for result in results]
        return [
            (call["name"], call["args"], result["response"].get("output") or result["response"])
            for call, result in zip(calls, results, strict=True)
        ]


# Google's client subclasses aiohttp's session, which aiohttp frowns on.
GOOGLES_WARNING = "ignore:Inheritance class AiohttpClientSession:DeprecationWarning"

WIRES = {wire.name: wire for wire in (OpenAI(), DeepSeek(), Anthropic(), Google())}
