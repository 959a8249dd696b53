"""Ranking a person's messages for a query."""
