"""What each route does to memory. One that is not named here, and is no GET, changes it."""

import re

from erstwhile._ops.audit import Effect

_POSTS_THAT_READ = re.compile(
    r"/v1/(search|search/everyone|context|agent/(goals|recall)|responses/input_tokens)"
    r"|/anthropic/v1/messages/count_tokens|/api/v1/public-history/[^/]+"
)
_POSTS_THAT_ADD = re.compile(
    r"/v1/(messages|chat|chat/completions|responses|turn/(begin|end)|agent/respond|converse)|/anthropic/v1/messages"
    r"|/api/v1/prediction/[^/]+"
)
_DELETES_OF_SETTINGS = ("/v1/retention", "/v1/keys/", "/v1/space/member")


def only_reads(method: str, path: str) -> bool:
    """Whether a read-only key may call it. MCP's tools are told apart one by one, behind their route."""
    return (
        method in ("GET", "HEAD", "OPTIONS")
        or (method == "POST" and _POSTS_THAT_READ.fullmatch(path) is not None)
        or path == "/mcp"
    )


def effect_of(method: str, path: str) -> Effect | None:
    """None for what the audit record leaves out."""
    if path.startswith("/v1/export"):
        return "exported"
    if only_reads(method, path) or (method == "PUT" and path.startswith("/api/v1/chatmessage/abort/")):
        return None
    if path.startswith("/v1/prune") or (method == "DELETE" and not path.startswith(_DELETES_OF_SETTINGS)):
        return "erased"
    return "added" if _POSTS_THAT_ADD.fullmatch(path) else "changed"
