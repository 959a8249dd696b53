"""Agents: a persona with its own memory of each person, and of itself."""
