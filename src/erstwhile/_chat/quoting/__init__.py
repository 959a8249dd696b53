"""The parts of an answer with no LLM: what is asked, what memory has on it, and how that is worded."""
