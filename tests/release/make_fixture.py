"""Write a store that holds every kind of row, and its export: python -m tests.release.make_fixture

Run it once for each new format version. A released fixture is never written again, so the older ones lack
what was added here since.
"""

import gzip
import json
import sys
import tempfile
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from erstwhile import UNKNOWN, Agent, Memory, Retention
from erstwhile._journal.encoding import FORMAT_VERSION
from erstwhile.stores import SQLiteStore
from erstwhile.testing import HashingEmbedder, ScriptedLLM, SentenceExtractor
from erstwhile.testing._conformance.interference import Crash, crashing
from tests.server.running import Api, on_a_thread

NOW = datetime(2024, 3, 8, 12, tzinfo=UTC)
LONG_TEXT = "The ledger goes on and on. " * 12_000 + "Its last word is quince."
PARTS = [{"type": "text", "text": "This is my ferret"}, {"type": "image_url", "image_url": {"url": "data:,x"}}]
CALLS = [{"id": "call-1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}]
ODD_TEXT = "陶艺 \x00 \ud800"
ITALIAN = "Mia sorella vive a Trieste."


def opened(store, **options):
    return Memory(store, **{"embedder": HashingEmbedder(8), "llm": None, "clock": lambda: NOW} | options)


def one_life(memory):
    bob = memory.user("bob")
    bob.add("I live in California.", id="old", conversation="home", at=datetime(2023, 6, 1, tzinfo=UTC))
    moved = datetime.fromisoformat("2024-01-05T00:30+09:00")
    bob.add("I moved to Stockholm yesterday.", id="new", conversation="home", at=moved, metadata={"app": {"v": 2}})
    bob.add("I'm moving to Berlin in two months.", id="plan", conversation="home")
    bob.add("My dentist is Dr Quillfeather.", id="erased", conversation="home")
    bob.forget_message("erased")
    bob.add_many(
        {"conversation": "kinds", **fields}
        for fields in (
            {"id": "parts", "content": PARTS, "speaker": "Bob", "at": UNKNOWN},
            {"id": "call", "role": "assistant", "content": None, "tool_calls": CALLS},
            {"id": "result", "role": "tool", "content": LONG_TEXT, "tool_call_id": "call-1"},
            {"id": "odd", "content": ODD_TEXT},
        )
    )
    bob.add_many(
        {"content": text, "conversation": "likes"} for text in ("I love olives.", "I love opra.", "I love jazz.")
    )
    by_value = {fact.value: fact.id for fact in bob.facts()}
    bob.forget_fact(by_value["olives"])
    bob.correct_fact(by_value["opra"], value="opera")
    bob.pin_fact(by_value["jazz"])
    bob.add("Keep this to yourself.", conversation="aside", metadata={"remember": False})
    bob.add_fact("I'm allergic to peanuts")
    bob.set_block("human", "Prefers short answers.", max_chars=200)
    bob.chat("Where do I live?", conversation="asking")


def settings_and_expiry(memory):
    memory.user("private").configure(facts=False, recall=False)
    memory.scoped(ttl=timedelta(days=1)).user("brief").add("This is gone tomorrow.")
    memory.user("pruned").add("I keep bees.", at=datetime(2020, 1, 1, tzinfo=UTC))
    memory.prune(Retention(max_age=timedelta(days=30), keep_facts=True), user="pruned")
    memory.user("ruled").add_many([{"content": "One."}, {"content": "Two."}])
    memory.user("ruled").set_retention(Retention(max_messages=1))
    memory.set_retention(Retention(max_messages=1000))


def a_space(memory):
    shared = memory.scoped("shared")
    for name in ("dana", "lee"):
        shared.user(name).join("acme", instructs=name == "dana")
        shared.user(name).add(f"I keep {len(name)} bees.", space="acme")
    shared.space("acme", member="dana").set_block("rules", "Be on time.")
    shared.user("lee").leave("acme")


def withheld(memory):
    """Marks that have outlasted the messages which gave rise to them."""
    ines = memory.scoped("withheld").user("ines")
    ines.add("I live in Tartu.", conversation="home")
    ines.add("Please forget that I live in Tartu.", conversation="asking", id="request")
    ines.add("My password is plum-otter-92", conversation="login", id="secret")
    ines.add("Does plum-otter-92 look strong?", conversation="login")
    ines.forget_message("request")
    ines.forget_message("secret")


def with_models(memory, store):
    found = {"source": 1, "text": ITALIAN, "subject": "sorella", "relation": "lives_in", "value": "Trieste"}
    llm = ScriptedLLM([json.dumps({"facts": [found]}), "Her sister lives in Trieste."])
    # With an extractor that reads no Italian, so that the fact is the LLM's.
    reading = opened(store, namespace="read", llm=llm, extractor=SentenceExtractor())
    reading.user("runa").add(ITALIAN)
    reading.process_pending()
    reading.user("runa").summarize("default")
    failing = memory.scoped("failed", llm=ScriptedLLM([]))
    failing.user("teo").add("I row on Sundays.")
    failing.process_pending()
    llm = ScriptedLLM(lambda _: "I grew up in Leeds. Cindy has a startup.")
    john = Agent("John", memory=memory.scoped("play", llm=llm), goals={"job": "What do you do?"})
    john.respond("Cindy", "I work as a nurse.")
    john.update_other_memory("Cindy")


def through_the_server(memory):
    with on_a_thread(memory) as url, Api(url) as api:
        api.flow("shop", "bufferWindowMemory", {"k": 2})
        api.predict("hi i am ada", "shop", overrideConfig={"sessionId": "s1"})
        api.call("POST", "/v1/messages", {"content": "Sent twice."}, {"Idempotency-Key": "once"}, user="retried")
        return api.new_key()


def cut_short(store):
    """A batch and an erasure whose processes died, and work that nobody has done yet."""
    opened(store).user("staged").add("This was acknowledged.")
    with suppress(Crash):
        opened(crashing(store, after=2)).user("staged").add_many({"content": f"Lost {n}."} for n in range(200))
    opened(store).user("erasing").add_many({"content": f"Doomed {n}.", "conversation": "c"} for n in range(60))
    with suppress(Crash):
        opened(crashing(store, after=1)).user("erasing").forget_conversation("c")
    opened(store).user("waiting").add_many([{"content": "I play the oboe."}], defer=True)


def main():
    target = Path(__file__).with_name(f"format-{FORMAT_VERSION}")
    if target.exists():
        sys.exit(f"{target} exists. A change of format needs a new FORMAT_VERSION and a migration.")
    with tempfile.TemporaryDirectory() as folder:
        database, export = Path(folder, "memory.db"), Path(folder, "export.jsonl")
        with closing(SQLiteStore(database)) as store:
            memory = opened(store)
            one_life(memory)
            settings_and_expiry(memory)
            a_space(memory)
            withheld(memory)
            memory.process_pending()
            with_models(memory, store)
            key = through_the_server(memory)
            memory.export(export)
            cut_short(store)
        target.mkdir()
        for file in (database, export):
            (target / f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))
        (target / "key.txt").write_text(f"{key}\n")


if __name__ == "__main__":
    main()
