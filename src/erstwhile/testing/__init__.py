"""Help for testing applications and stores that use Erstwhile."""

from erstwhile.testing._models import HashingEmbedder, ScriptedLLM

__all__ = ["HashingEmbedder", "ScriptedLLM"]
