"""Words, dates and tags read from text, with no model."""
