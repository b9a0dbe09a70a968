"""OpenAI's Responses API, for the models that Chat Completions does not serve, or not with tools."""

from collections.abc import Iterator, Mapping
from typing import Any

from flowhand.llm.deltas import Deltas, PartialCall, fault_in
from flowhand.llm.faults import ModelFault

# The field of an assistant's message that holds its encrypted reasoning, which goes back with its calls.
REASONING_ITEMS = "reasoning_items"


def as_responses(chat: Mapping[str, Any]) -> dict[str, Any]:
    """The same request as one for Chat Completions."""
    request = {
        "model": chat["model"],
        "input": [item for message in chat["messages"] for item in _items(message)],
        "stream": True,
        # Unlike Chat Completions, this API keeps every conversation unless told not to.
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    if "temperature" in chat:
        request["temperature"] = chat["temperature"]
    if limit := chat.get("max_tokens") or chat.get("max_completion_tokens"):
        request["max_output_tokens"] = limit
    if effort := chat.get("reasoning_effort"):
        request["reasoning"] = {"effort": effort}
    if tools := chat.get("tools"):
        # Strict, the default here, would have the model make up every optional argument.
        request["tools"] = [{"type": "function", **tool["function"], "strict": False} for tool in tools]
    if wanted := chat.get("response_format"):
        request["text"] = {
            "format": {"type": wanted["type"], "strict": False, **wanted.get("json_schema", {})}
        }
    return request


def _items(message: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    if message["role"] == "tool":
        yield {
            "type": "function_call_output",
            "call_id": message["tool_call_id"],
            "output": message["content"],
        }
        return
    yield from message.get(REASONING_ITEMS, ())
    if message["content"]:
        yield {"role": message["role"], "content": message["content"]}
    for call in message.get("tool_calls", ()):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}


class ResponseEvents(Deltas):
    """Reads the events of the Responses API."""

    def add(self, chunk: dict[str, Any]) -> None:
        match chunk.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                self.text.append(chunk["delta"])
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self.reasoning.append(chunk["delta"])
            case "response.output_item.done":
                self._add_item(chunk["item"])
            case "response.completed":
                self._end(chunk["response"], "stop")
            case "response.incomplete":
                self._end(chunk["response"], "length")
            case "response.failed":
                raise fault_in(chunk["response"])
            case "error" | None:
                raise fault_in(chunk)

    def close(self) -> None:
        super().close()
        if not self.finish_reason:
            raise ModelFault("the stream ended before the answer did")

    def _add_item(self, item: dict[str, Any]) -> None:
        if item["type"] == "function_call":
            self.calls.append(PartialCall(item["call_id"], item["call_id"], item["name"], item["arguments"]))
        elif item["type"] == "reasoning" and item.get("encrypted_content"):
            self.echoed.setdefault(REASONING_ITEMS, []).append(item)

    def _end(self, response: dict[str, Any], reason: str) -> None:
        used = response.get("usage") or {}
        self.usage = {
            "prompt_tokens": used.get("input_tokens"),
            "completion_tokens": used.get("output_tokens"),
        }
        self.finish_reason, self.ended = reason, True
