"""Measuring recall, tokens and latency on labelled conversations."""
