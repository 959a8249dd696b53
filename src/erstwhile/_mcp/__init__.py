"""The memory tools over the Model Context Protocol. Importing this needs the "mcp" extra."""

from erstwhile._errors import MissingExtra

try:
    from erstwhile._mcp.serving import serve_http, serve_stdio
except ImportError as error:
    raise MissingExtra.named("mcp", "The MCP server") from error

__all__ = ["serve_http", "serve_stdio"]
