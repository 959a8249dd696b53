"""Tags a message with its topic, sentiment and type, from its words alone."""

from erstwhile._text.tags.tagger import SENTIMENTS, TYPES, Tagger

__all__ = ["SENTIMENTS", "TYPES", "Tagger"]
