"""Choosing what the next reply needs, and laying it out within a token budget."""
