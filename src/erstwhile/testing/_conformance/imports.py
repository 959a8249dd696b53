"""An import can be taken back, and what was erased in between does not return."""

import io

from erstwhile._memory import Memory
from erstwhile._ports import Store
from erstwhile.testing._conformance.base import Suite, everything, texts

_CHAT = b"03/04/2025, 21:05 - Runa: I own a Quillfeather.\n03/04/2025, 21:06 - Teo: My code is Larkspur.\n"


class Imports(Suite):
    def test_an_import_is_redone_and_undone_around_an_erasure(self, store: Store, memory: Memory) -> None:
        user = memory.user("runa")
        user.import_file(io.BytesIO(_CHAT))
        secret = user.history()[1]
        user.add("I keep bees.", conversation=secret.conversation)
        user.forget_message(secret.id)

        report = user.import_file(io.BytesIO(_CHAT), day_first=False, redo=True)

        assert (report.replaced, report.messages, report.erased) == (1, 1, 1)
        assert [message.at and message.at.month for message in user.history()[1:]] == [3]
        assert user.undo_import(report.id or "").messages == 1
        assert (texts(user.history()), user.imports()) == (["I keep bees."], [])
        assert b"quillfeather" not in everything(store)
        assert b"larkspur" not in everything(store)
