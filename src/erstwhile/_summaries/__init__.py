"""Stored summaries of conversations and of people."""
