"""The answer within a language model's reply, as the APIs of OpenAI, Anthropic and Ollama wrap it."""

import re
from typing import Any

from allennlp_multisource.corpus.formats.json_values import literal

_FENCED = re.compile(r"```\w*(.*?)```", re.S)
_ENVELOPES = ("response", "result", "body", "choices", "message", "tool_calls", "function")
_CONTENTS = ("arguments", "input", "content", "output")
_API_KEYS = {
    "custom_id",
    "body",
    "status_code",
    "choices",
    "finish_reason",
    "role",
    "function",
    "arguments",
    "object",
}
_CALLS = ("tool_use", "function_call", "function")
_BLOCKS = ("text", "output_text", "message", "refusal", "succeeded", *_CALLS)
_WORKING = re.compile(
    r"(redacted_)?thinking|reasoning|(web_search|web_fetch|file_search|code_interpreter|\w*code_execution"
    r"|image_generation|computer|local_shell|mcp|server)_(call|list_tools|tool_use|tool_result)"
)
"""The types of block that are steps towards the answer: reasoning, and the provider's own tools."""
_FAILURES = {
    "type": ("errored", "expired", "canceled", "error", "refusal"),
    "status": ("incomplete", "failed", "cancelled"),
    "finish_reason": ("length", "content_filter"),
    "done_reason": ("length",),
    "done": (False,),
    "stop_reason": ("max_tokens", "refusal", "pause_turn", "model_context_window_exceeded"),
}


def has_failed(reply: dict[str, Any]) -> bool:
    """Whether an object says that its request failed, was refused, or was cut off."""
    if reply.get("error") or reply.get("refusal") or reply.get("status_code") not in (None, 200):
        return True
    return any(reply.get(key) in values for key, values in _FAILURES.items())


def answer_in(reply: Any) -> Any:
    """Return a reply's text without its reasoning, or its tool calls' arguments. Other values are kept.

    Raises `ValueError` if the reply holds no finished answer.

    >>> answer_in({"role": "assistant", "content": [{"type": "text", "text": "<think>Hm.</think>[]"}]})
    '[]'
    """
    if isinstance(reply, str):
        answer = re.split("</think(?:ing)?>", reply)[-1]  # some servers leave the opening tag out
        if re.search("<think(ing)?>", answer):
            raise ValueError(reply)
        return answer
    if isinstance(reply, list) and reply and all(map(_is_block, reply)):
        calls = [block for block in reply if block["type"] in _CALLS]
        said = [block for block in reply if block["type"] in _BLOCKS]
        parts = [answer_in(block.get("text", block)) for block in calls or said]
        return "\n".join(parts) if all(isinstance(part, str) for part in parts) else parts
    if not isinstance(reply, dict):
        return reply
    if has_failed(reply):
        raise ValueError(reply)
    if _API_KEYS & reply.keys() or isinstance(reply.get("message"), dict) or _is_block(reply):
        key = next((key for key in (*_ENVELOPES, *_CONTENTS) if reply.get(key)), None)
        if key is not None:
            return answer_in(reply[key][0] if key == "choices" else reply[key])
        if "role" in reply and "content" in reply:
            raise ValueError(reply)
    return reply


def _is_block(value: Any) -> bool:
    """Whether a value is one of the typed parts that an API's reply is a list of."""
    kind = str(value.get("type")) if isinstance(value, dict) else ""
    return kind in _BLOCKS or bool(_WORKING.fullmatch(kind))


def json_in(answer: str) -> Any:
    """Return the JSON in an answer that may have prose or a code fence around it, or `None`."""
    answer = [answer, *_FENCED.findall(answer)][-1]
    brackets = re.search(r"[\[{].*", answer[: max(answer.rfind("]"), answer.rfind("}")) + 1], re.S)
    value = brackets and literal(brackets[0])
    return literal(f"[{brackets[0]}]") if value is None and brackets else value  # an object a line
