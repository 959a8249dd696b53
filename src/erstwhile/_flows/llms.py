"""The LLMs that flows name."""

from functools import lru_cache
from typing import Any

from erstwhile._errors import InvalidInput, ModelUnavailable
from erstwhile._flows.credentials import secret
from erstwhile._flows.flow import ModelSettings
from erstwhile._models.llm_openai import OpenAIChat, sibling
from erstwhile._ports import LLM


class Llms:
    def __init__(self, ours: LLM | None) -> None:
        self._ours = ours
        self._client = lru_cache(maxsize=128)(self._new_client)

    def get(self, settings: ModelSettings) -> LLM | None:
        given = settings.model_dump(exclude_none=True)
        if not given or (settings.url is None and not isinstance(self._ours, OpenAIChat)):
            return self._ours
        try:
            return self._client(tuple(given.items()), secret(settings.credential))
        except InvalidInput as error:
            raise ModelUnavailable(f"The flow's model can't be used. {error}") from None

    def _new_client(self, settings: tuple[tuple[str, Any], ...], key: str | None) -> OpenAIChat:
        options = {name: value for name, value in settings if name != "credential"}
        url, name = options.pop("url", None), options.pop("name", None)
        # The server's own key goes only to the server's own URL.
        if url is None and isinstance(self._ours, OpenAIChat):
            return sibling(self._ours, name, api_key=key, **options)
        return OpenAIChat(url, name, api_key=key, **options)
