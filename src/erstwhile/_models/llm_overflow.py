"""Notices that Ollama dropped part of a prompt. It answers as usual, and only its count of tokens gives it away."""

import re
from collections.abc import Sequence

from erstwhile._errors import ModelError
from erstwhile._models.llm_replies import strip_thinking
from erstwhile._types import ChatMessage, text_of

OLLAMA_FINGERPRINT = "fp_ollama"

_SMALLEST_CONTEXT = 2048
_UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"
# A word, the stop after it, or a few characters of a script without spaces: each takes at least a token.
_TOKEN_OR_MORE = re.compile(rf"[{_UNSPACED}]{{1,4}}|[^\s,.:{_UNSPACED}]+|[,.:](?!\S)")
_MARGIN = 0.9


def check_all_was_read(who: str, prompt: Sequence[ChatMessage], tokens_read: int | None) -> None:
    # A cut leaves half of the context or more. A smaller count may come from a release that omits cached tokens.
    if tokens_read is None or tokens_read < _SMALLEST_CONTEXT // 2:
        return
    if (fewest := fewest_tokens(prompt)) > max(tokens_read, _SMALLEST_CONTEXT):
        raise ModelError(
            f"{who} read only {tokens_read:,} tokens of a prompt of at least {fewest:,}: Ollama drops what exceeds "
            f"its context. Start Ollama with OLLAMA_CONTEXT_LENGTH={2 ** (2 * fewest).bit_length()} "
            "(or set num_ctx in the Modelfile), or lower the budget."
        )


def fewest_tokens(prompt: Sequence[ChatMessage]) -> int:
    """Errs low, whatever the tokenizer. Chat templates may leave out other roles and old thinking, so this does too."""
    spoken = (message for message in prompt if message.get("role") in ("system", "user", "assistant"))
    texts = (strip_thinking(text_of(message.get("content"))) for message in spoken)
    return int(_MARGIN * sum(len(_TOKEN_OR_MORE.findall(text)) for text in texts))
