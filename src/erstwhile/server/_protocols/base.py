"""What the proxy needs to know of an API."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from erstwhile._context.carrying import Placed
from erstwhile._models.llm_chunks import Reply
from erstwhile._types import ChatMessage, Completion
from erstwhile.server._failures import Refusal


class PassedOn(BaseModel):
    model_config = ConfigDict(extra="allow")


class Protocol(ABC):
    """One request. `body` is what goes to the LLM, so a subclass takes the user's id out of it."""

    route: ClassVar[str]
    count_route: ClassVar[str] = ""
    reply: ClassVar[type[Reply]]
    user_field: ClassVar[str] = "user"
    max_tokens: ClassVar[str] = "max_tokens"
    # The fields that the model reads besides the messages.
    definitions: ClassVar[tuple[str, ...]]
    end_of_stream: ClassVar[str] = ""

    user: str | None = None
    is_cached: bool = True
    # Of a history that the provider keeps: the reply that this request follows, or the whole's id.
    previous_id: str | None = None
    conversation: str | None = None
    # The id of a reply that the server writes itself, where a later request can name it.
    own_id: str | None = None

    def __init__(self, request: BaseModel) -> None:
        self.body: dict[str, Any] = request.model_dump(exclude_unset=True)
        self.model: str = self.body.get("model") or "erstwhile"

    def count(self, tokens: int) -> dict[str, Any]:
        return {"input_tokens": tokens}

    def upstream_headers(self, sent: Mapping[str, str], key: str) -> dict[str, str]:
        return {}

    @abstractmethod
    def messages(self) -> list[ChatMessage]:
        """In OpenAI's chat form, for finding and storing the turn."""

    @abstractmethod
    def with_memory(self, memory: Placed) -> dict[str, Any]: ...

    @abstractmethod
    def document(self, completion: Completion) -> dict[str, Any]:
        """This and the next three write the reply of a server with no LLM, or with one that is a Python function."""

    @abstractmethod
    def opening(self) -> str: ...

    @abstractmethod
    def piece(self, text: str) -> str: ...

    @abstractmethod
    def closing(self, completion: Completion) -> str: ...

    @abstractmethod
    def error_frame(self, refusal: Refusal) -> str: ...
