"""Adapters for other frameworks: langchain, openai_agents, pydantic_ai, llamaindex and mem0. Import the one you use."""
