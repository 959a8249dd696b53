"""A scripted answer as the Responses API and Anthropic's write it. Each event comes with whether it is a word."""

import json
import re
import uuid


def words_of(text):
    return re.findall(r"\S+\s*|\s+", text)


class Response:
    def __init__(self, answer):
        part = {"type": "output_text", "text": answer.text, "annotations": []}
        said = [{"type": "message", "role": "assistant", "content": [part]}] if answer.text else []
        calls = [
            {"type": "function_call", "call_id": call["id"], **call["function"]} for call in answer.tool_calls or ()
        ]
        items = [{"type": "reasoning", "summary": []}, *said, *calls]
        self.document = {
            "id": f"resp_{uuid.uuid4().hex}",
            "object": "response",
            "created_at": 1_700_000_000,
            "model": "fake",
            "status": "completed",
            "error": None,
            "output": [{"id": f"item_{uuid.uuid4().hex}", **item} for item in items],
            "usage": {"input_tokens": 70, "output_tokens": 5, "total_tokens": 75},
        }

    def events(self):
        yield {"type": "response.created", "response": self.document | {"status": "in_progress", "output": []}}, False
        for index, item in enumerate(self.document["output"]):
            place = {"output_index": index, "item_id": item["id"], "content_index": 0}
            empty = {name: nothing for name, nothing in (("content", []), ("arguments", "")) if name in item}
            yield {"type": "response.output_item.added", **place, "item": item | empty}, False
            for part in item.get("content", ()):
                yield {"type": "response.content_part.added", **place, "part": part | {"text": ""}}, False
                for word in words_of(part["text"]):
                    yield {"type": "response.output_text.delta", **place, "delta": word, "logprobs": []}, True
            if "arguments" in item:
                yield {"type": "response.function_call_arguments.delta", **place, "delta": item["arguments"]}, False
            yield {"type": "response.output_item.done", **place, "item": item}, False
        yield {"type": "response.completed", "response": self.document}, False


class AnthropicMessage:
    def __init__(self, answer):
        calls = [
            {
                "type": "tool_use",
                "id": c["id"],
                "name": c["function"]["name"],
                "input": json.loads(c["function"]["arguments"]),
            }
            for c in answer.tool_calls or ()
        ]
        said = [{"type": "text", "text": answer.text}] if answer.text else []
        self.document = {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": "fake",
            "content": [{"type": "thinking", "thinking": "Let me see.", "signature": "c2ln"}, *said, *calls],
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": 10, "cache_read_input_tokens": 60, "output_tokens": 5},
        }

    def events(self):
        usage = self.document["usage"] | {"output_tokens": 1}
        yield (
            {"type": "message_start", "message": self.document | {"content": [], "stop_reason": None, "usage": usage}},
            False,
        )
        yield {"type": "ping"}, False
        for index, block in enumerate(self.document["content"]):
            empty = {name: nothing for name, nothing in (("text", ""), ("input", {})) if name in block}
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}, False
            deltas = [{"type": "text_delta", "text": word} for word in words_of(block.get("text", ""))]
            if "input" in block:
                deltas = [
                    {"type": "input_json_delta", "partial_json": piece}
                    for piece in words_of(json.dumps(block["input"]))
                ]
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta}, "text" in delta
            yield {"type": "content_block_stop", "index": index}, False
        delta = {"stop_reason": self.document["stop_reason"]}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": 5}}, False
        yield {"type": "message_stop"}, False


OTHER_APIS = {"/v1/responses": Response, "/v1/messages": AnthropicMessage}
