"""How a context is to be made and laid out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import get_args

from erstwhile._context.layout import Layout, Numbered, Sections, Style
from erstwhile._context.policies import LongTerm, Policy, Summary
from erstwhile._context.quoting import label
from erstwhile._errors import InvalidInput
from erstwhile._inputs import checks
from erstwhile._search.filters import Filters


@dataclass(frozen=True, kw_only=True)
class Prompting:
    """The options that `context` and `chat` share, checked."""

    policy: Policy | None = None
    budget: int | None = None
    style: Style = "sections"
    template: str | None = None
    show_tags: bool = False
    speaker: str | None = None
    person_first: bool = False
    in_prompt: frozenset[str] = frozenset()
    user_follows: bool = False
    filters: Filters = field(default_factory=Filters)
    # None is all of the user's.
    spaces: Sequence[str] | None = None

    def __post_init__(self) -> None:
        if self.policy is not None and not isinstance(self.policy, Policy):
            raise checks.wrong("policy", self.policy, "LongTerm(), Buffer(), Window(), Summary() or SummaryBuffer()")
        if self.style not in get_args(Style):
            raise InvalidInput('style must be "sections" or "numbered".')
        object.__setattr__(self, "budget", checks.optional_count("budget", self.budget))
        object.__setattr__(self, "spaces", checks.optional_names("spaces", self.spaces))
        if self.filters != Filters() and not isinstance(self.policy, LongTerm | None):
            raise InvalidInput("Filters narrow what is recalled, and only LongTerm recalls. Leave them out.")
        checks.flag("show_tags", self.show_tags)
        checks.optional_name("speaker", self.speaker)
        if self.template is not None:
            checks.text("template", self.template)

    def layout(self, query: str, now: datetime, member: str | None = None) -> Layout:
        if self.style == "sections":
            return Sections(now, self.template, self.show_tags, member)
        speaker = label(self.speaker) if self.speaker else "User"
        return Numbered(now, self.template, self.show_tags, query, speaker, isinstance(self.policy, Summary), member)
