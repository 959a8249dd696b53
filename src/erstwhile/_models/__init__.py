"""Clients for embedding models and LLMs."""
