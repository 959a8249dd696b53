"""The memory tools over the Model Context Protocol. Importing this needs the "mcp" extra."""

from erstwhile._errors import MissingExtra

try:
    from erstwhile._mcp.serving import http_app, serve_stdio
except ImportError as error:
    raise MissingExtra.named("mcp", "The MCP server") from error

__all__ = ["http_app", "serve_stdio"]
