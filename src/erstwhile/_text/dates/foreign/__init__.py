"""Everyday dates in Spanish, Portuguese, French, German, Chinese and Japanese."""
