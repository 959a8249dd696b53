"""An LLM that gives the facts and verdicts which a test has scripted."""

import json
import re

from erstwhile.testing import ScriptedLLM


class Script:
    """Gives each item whose words are in the lines. An `id` that is text stands for the note with those words."""

    def __init__(self):
        self.facts, self.changes, self.verbatim = [], [], None
        self.llm = ScriptedLLM(lambda prompt: self.verbatim or self._reply(prompt))

    def _reply(self, prompt):
        notes, _, lines = prompt[-1]["content"].partition("Lines:")

        def numbered(item):
            found = isinstance(item.get("id"), str) and re.search(rf"#(\d+) .*{item['id']}", notes)
            return item | ({"id": int(found[1])} if found else {})

        lists = {"facts": self.facts, "changes": self.changes}
        return json.dumps({name: [numbered(i) for i in items if i["text"] in lines] for name, items in lists.items()})

    def tells(self, text, relation, value, **more):
        self.facts.append({"text": text, "relation": relation, "value": value, **more})

    def judges(self, text, verdict, id, **more):
        self.changes.append({"text": text, "verdict": verdict, "id": id, **more})

    @property
    def sent(self):
        return "\n".join(call.text for call in self.llm.calls)
