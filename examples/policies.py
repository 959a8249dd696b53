"""One conversation, as each policy shows it to a model."""

from erstwhile import Buffer, LongTerm, Memory, Summary, SummaryBuffer, Window

TURNS = [
    "I went to Rome last week.",
    "How was it?",
    "Hot. I'm moving to Berlin in two months.",
    "Shall I make a checklist?",
    "Yes, please.",
    "First, give notice on your flat.",
]

with Memory("memory://") as memory:
    bob = memory.user("bob")
    bob.add_many({"content": text, "role": ("user", "assistant")[n % 2]} for n, text in enumerate(TURNS))
    bob.summarize()
    for policy in (Buffer(), Window(1), Summary(), SummaryBuffer(max_tokens=15), LongTerm()):
        print(policy, bob.context("Where am I moving?", conversation="default", policy=policy).text, "", sep="\n")
