"""An agent that finds things out about a person, and knows them the next time."""

from erstwhile import Agent, Memory

with Memory("memory://") as memory:
    john = Agent("John", memory=memory, persona="A freelance designer.", goals={"home city": "Where do you live?"})
    for text in ("I've been working on my new startup.", "I live in Lisbon."):
        print(f"Cindy: {text}\nJohn: {john.respond('Cindy', text)}\n")
    print("John remembers:", john.update_other_memory("Cindy"))
    print("His goals:", john.goals("Cindy"))
    print("\nCindy: What am I working on?\nJohn:", john.respond("Cindy", "What am I working on?"))
