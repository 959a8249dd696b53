"""The HTTP server: a REST API, Flowise's API, an OpenAI-compatible proxy, MCP and the web app."""

from erstwhile.server._app import create_app

__all__ = ["create_app"]
