import asyncio
import inspect

import pytest

from erstwhile import AsyncMemory, AsyncSpace, AsyncUser, InvalidInput, Memory, Space, User
from erstwhile.stores import InMemoryStore
from erstwhile.testing import ScriptedLLM


@pytest.mark.parametrize(("twin", "original"), [(AsyncMemory, Memory), (AsyncUser, User), (AsyncSpace, Space)])
def test_every_method_is_mirrored(twin, original):
    public = {name for name in dir(original) if not name.startswith("_")}
    assert {name for name in dir(twin) if not name.startswith("_")} == public
    for name in public - {"id", "name", "member", "namespace", "user", "space", "scoped"}:
        assert inspect.iscoroutinefunction(getattr(twin, name)), name


def test_a_space_has_a_users_methods():
    assert set(dir(User)) - set(dir(Space)) == {"id", "chat", "join", "leave", "spaces"}


def test_the_main_job_from_asyncio():
    async def main():
        async with AsyncMemory(InMemoryStore(), embedder=None, llm=ScriptedLLM(["Hello again."])) as memory:
            bob = memory.user("bob")
            await asyncio.gather(*(bob.add(f"Note {n} on bees") for n in range(20)))
            assert len(await bob.search("bees", k=50)) == 20
            stream = await bob.chat("Hi", stream=True)
            assert "".join([piece async for piece in stream]) == stream.reply == "Hello again."
            with pytest.raises(InvalidInput):
                await bob.add(5)
            assert (await memory.forget_user("bob")).messages == 22

    asyncio.run(main())
