"""LangChain's client for Gemini, which drops the ids of tool calls that Gemini 3 and later want back."""

from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_google_genai import ChatGoogleGenerativeAI


class GeminiChat(ChatGoogleGenerativeAI):
    def _prepare_request(self, messages: list[BaseMessage], **options: Any) -> dict[str, Any]:
        request = super()._prepare_request(messages, **options)
        calls = (call["id"] for each in messages if isinstance(each, AIMessage) for call in each.tool_calls)
        results = (each.tool_call_id for each in messages if isinstance(each, ToolMessage))
        for part in (part for content in request["contents"] for part in content.parts):
            if part.function_call:
                part.function_call.id = next(calls)
            elif part.function_response:
                part.function_response.id = next(results)
        return request
