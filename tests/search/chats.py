"""Everyday talk for the messages under test to hide in."""

from datetime import UTC, datetime, timedelta

SMALL_TALK = [
    ("Can you explain how a heat pump works?", "It moves heat from outside to inside with a refrigerant cycle."),
    ("My printer keeps jamming on the second page.", "Check the rollers for dust, and fan the paper before loading."),
    ("I finally finished the quarterly report.", "Well done. That must be a relief."),
    ("What's a good synonym for 'quick'?", "Swift, rapid or brisk."),
    ("The bus was twenty minutes late again.", "That is frustrating. Is there another route?"),
    ("How do I undo a commit in git?", "Use git revert, or git reset if you haven't pushed."),
    ("I repainted the hallway pale green.", "That sounds calm and bright."),
    ("Who won the Battle of Hastings?", "William of Normandy, in 1066."),
    ("My phone battery drains by noon.", "Look at which apps run in the background."),
    ("We had pizza at the office party.", "A classic choice."),
    ("I'm reading a book about octopuses.", "They are remarkably clever animals."),
    ("How do I get a stain out of a wool jumper?", "Blot it with cold water and a mild soap."),
]


def day(year, month, number):
    return datetime(year, month, number, 12, tzinfo=UTC)


def small_talk(start=None, rounds=2):
    """One exchange a conversation, nine days apart."""
    start = start or day(2023, 6, 1)
    return [
        {"content": text, "role": role, "conversation": f"talk{n}", "at": start + timedelta(days=9 * n)}
        for n, exchange in enumerate(SMALL_TALK * rounds)
        for role, text in zip(("user", "assistant"), exchange, strict=True)
    ]


def long_text(detail, paragraphs=6):
    filler = " ".join(f"{question} {answer}" for question, answer in SMALL_TALK)
    return "\n\n".join([filler] * paragraphs + [detail] + [filler] * 2)
