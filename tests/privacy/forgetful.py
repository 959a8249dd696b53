from dataclasses import replace

from erstwhile import Reading
from erstwhile._facts.receipts import Passage
from erstwhile.testing import SentenceExtractor


class Forgetful(SentenceExtractor):
    """To it, all texts are about the same matter."""

    def read(self, text, question):
        claims = [replace(claim, vector=b"\x01") for claim in super().read(text, question).claims]
        return Reading(claims=claims, passages=[Passage((0, len(text)), b"\x01")])

    def judge(self, text, question, earlier):
        return [{"Forget": "forgets", "Sold": "ends"}.get(text.split()[0]) for _ in earlier]
