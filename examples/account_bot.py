"""A support bot for an account with several people. What one of them tells it, it knows when the next one asks."""

from erstwhile import Memory

with Memory("memory://") as memory:
    dana, lee, stranger = memory.user("dana"), memory.user("lee"), memory.user("stranger")
    dana.join("acme")
    lee.join("acme")

    dana.add("Acme is on the Enterprise plan.", space="acme", at="2025-01-10")
    dana.add("Our invoices go to Lena.", space="acme", at="2025-01-10")
    dana.add("I am interviewing at Globex.", at="2025-02-01")  # It names no space, so it is hers alone.
    lee.add("Invoices go to Omar now.", space="acme", at="2025-06-02")

    for person, text in [
        (lee, "Which plan are we on?"),
        (dana, "Who gets our invoices?"),
        (lee, "Who is interviewing at Globex?"),
        (stranger, "Which plan is Acme on?"),
    ]:
        print(f"{person.id}> {text}\n{person.chat(text)}\n")
