"""Which agents are at work in the OpenAI Agents SDK's current run.

The SDK saves a tool's output in the same way whether or not the run ends with it, and tells a session nothing of the
agent. So this reads a private variable of the SDK's, and gives None if a release has moved that.
"""

from typing import Any


def running_agents() -> list[Any] | None:
    try:
        from agents.run_internal.agent_tool_configuration import _current_run

        run: Any = _current_run.get()
        return [resolution.agent for resolution in run.resolutions.values()] or None
    except (ImportError, AttributeError):
        return None
