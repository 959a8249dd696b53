"""A bot that remembers a customer from one conversation to the next."""

from erstwhile import Memory

with Memory("memory://") as memory:
    customer = memory.user("customer-17")
    customer.set_block("persona", "You are the support desk of a bicycle shop. Be brief.")
    for conversation, text in [
        ("march", "hi i am bob"),
        ("march", "I own a green cargo bike, and its brakes squeak."),
        ("june", "what's my name?"),
        ("june", "Which bike do I own?"),
    ]:
        print(f"> {text}\n{customer.chat(text, conversation=conversation)}\n")
