"""The nodes that a flow is made of. Memory nodes keep Flowise's names, labels, options and defaults."""

import builtins
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, create_model, model_validator

from erstwhile._context.policies import MAX_SUMMARY_CHARS
from erstwhile._errors import InvalidInput
from erstwhile._flows.stores import ADDRESS_OPTIONS, ZEP_TYPES
from erstwhile._inputs.validation import Body, validated

LONG_TERM = "longTermMemory"
DEFAULT_TEMPLATE = "You are a helpful assistant.\n\n{chat_history}"

_CREDENTIAL = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,29}")
_LARGEST = 10**9


@dataclass(frozen=True)
class Option:
    name: str
    label: str
    kind: Literal["text", "multiline", "integer", "number", "boolean", "choice", "url", "credential"]
    description: str
    default: Any = None
    required: bool = False
    advanced: bool = False
    choices: tuple[str, ...] = ()
    minimum: float = 0
    maximum: float = _LARGEST

    def field(self) -> tuple[Any, Any]:
        """Its type and its default, as pydantic takes them."""
        number = (Field(ge=self.minimum, le=self.maximum), BeforeValidator(_no_boolean))
        text = Annotated[str, Field(max_length=500)]
        kinds: dict[str, Any] = {
            "text": text,
            "multiline": str,
            "integer": Annotated[int, *number],
            "number": Annotated[float, *number],
            "boolean": bool,
            "choice": Literal[self.choices],
            "url": Annotated[text, AfterValidator(_url)],
            "credential": Annotated[text, AfterValidator(_credential_name)],
        }
        kind = kinds[self.kind]
        if self.required:
            return kind, Field(description=self.description)
        return kind | None if self.default is None else kind, Field(self.default, description=self.description)


def _no_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise InvalidInput("It must be a number, not true or false.")
    return value


def _credential_name(value: str) -> str:
    if not _CREDENTIAL.fullmatch(value):
        raise InvalidInput(
            "It takes a short name, never the secret itself: `shop` stands for the server's "
            "environment variable ERSTWHILE_CREDENTIAL_SHOP."
        )
    return value


def _url(given: str) -> str:
    value = given.strip()
    try:
        parts = urlsplit(value)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not (usable and re.fullmatch("[!-~]+", value)):
        raise InvalidInput("It must be a URL that starts with http:// or https://.")
    if "@" in value or parts.query or parts.fragment:
        raise InvalidInput("It may hold no password or query. Name a credential for the secret.")
    return value


class Options(Body):
    """As in Flowise, an unset option may be null or "", and a number may be a string."""

    @model_validator(mode="before")
    @classmethod
    def _without_unset(cls, given: object) -> object:
        if not isinstance(given, dict):
            return {} if given is None else given
        if unknown := given.keys() - cls.model_fields.keys():
            raise InvalidInput(f"It has no option {min(unknown)[:60]!r}. It has: {', '.join(cls.model_fields)}.")
        return {name: value for name, value in given.items() if value not in (None, "")}


@dataclass(frozen=True)
class Node:
    type: str
    label: str
    description: str
    options: tuple[Option, ...]
    category: Literal["memory", "model", "prompt"] = "memory"
    needs_model: bool = False
    connects: bool = False

    @cached_property
    def settings(self) -> builtins.type[Options]:
        fields: dict[str, Any] = {option.name: option.field() for option in self.options}
        return create_model(self.type, __base__=Options, **fields)

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every option, with its default where none is given."""
        return validated(self.settings, given).model_dump()


def _memory(type: str, label: str, description: str, *options: Option, needs_model: bool = False) -> Node:
    ttl = Option("sessionTTL", "Session TTL", "integer", "Seconds from a session's last message to its erasure.")
    shared = (
        # Zep would keep what had expired here, and go on giving it to the model.
        *([] if type in ZEP_TYPES else [ttl]),
        Option("sessionId", "Session id", "text", "The session of requests that name none.", "", advanced=True),
        Option("memoryKey", "Memory key", "text", "The prompt's variable.", "chat_history", advanced=True),
    )
    return Node(
        type, label, description, (*options, *shared), connects=type in ADDRESS_OPTIONS, needs_model=needs_model
    )


def _credential(holding: str, default: str | None = None) -> Option:
    description = f"A name: the server's ERSTWHILE_CREDENTIAL_<NAME> holds {holding}."
    return Option("credential", "Credential", "credential", description, default)


_SUMMARY_CHARS = Option(
    "maxChars",
    "Summary length",
    "integer",
    "The longest summary, in characters.",
    500,
    advanced=True,
    minimum=50,
    maximum=MAX_SUMMARY_CHARS,
)
_ZEP_OPTIONS = (
    Option("k", "Size", "integer", "How many of the latest messages follow what Zep has worked out.", 10),
    Option("aiPrefix", "AI prefix", "text", "The assistant's role in Zep.", "ai", advanced=True),
    Option("humanPrefix", "Human prefix", "text", "The user's role in Zep.", "human", advanced=True),
    Option("inputKey", "Input key", "text", "Kept from Flowise; it changes nothing.", "input", advanced=True),
    Option("outputKey", "Output key", "text", "Kept from Flowise; it changes nothing.", "text", advanced=True),
)

_MEMORY_NODES = (
    _memory(
        LONG_TERM,
        "Long-Term Memory",
        "Facts, recalled messages, summaries and recent turns, from all of a person's conversations.",
        Option("budget", "Token budget", "integer", "The most tokens of memory in a prompt.", 2000),
        Option(
            "carry",
            "Carried tokens",
            "integer",
            "In the proxy, tokens beyond the budget for memory that stays in a chat's later prompts. 0 keeps none.",
            advanced=True,
        ),
        Option("minScore", "Least score", "number", "Recall only above this, from 0 to 1.", advanced=True, maximum=1),
        Option("favorTopic", "Favour the topic", "boolean", "Prefer the question's topic.", False, advanced=True),
    ),
    _memory("bufferMemory", "Buffer Memory", "The whole conversation."),
    _memory(
        "bufferWindowMemory",
        "Buffer Window Memory",
        "The last k exchanges.",
        Option("k", "Size", "integer", "How many exchanges to keep in view.", 4),
    ),
    _memory(
        "conversationSummaryMemory",
        "Conversation Summary Memory",
        "A running summary in place of the messages. With no LLM, it is made of their key sentences.",
        _SUMMARY_CHARS,
        needs_model=True,
    ),
    _memory(
        "conversationSummaryBufferMemory",
        "Conversation Summary Buffer Memory",
        "The newest messages within a limit, after a summary of the rest.",
        Option("maxTokenLimit", "Max token limit", "integer", "Older messages are summarised.", 2000),
        _SUMMARY_CHARS,
        needs_model=True,
    ),
    _memory(
        "DynamoDBChatMemory",
        "DynamoDB Chat Memory",
        "The whole conversation, kept in DynamoDB.",
        Option("tableName", "Table name", "text", "Name a table for Erstwhile; it is made if missing.", "erstwhile"),
        Option("region", "Region", "text", "Such as eu-north-1. Default: the server's AWS region."),
        _credential("options such as profile=NAME or endpoint=URL. With none, the server's AWS keys are used"),
        Option("partitionKey", "Partition key", "text", "Kept from Flowise; our key is always pk.", advanced=True),
    ),
    _memory(
        "MongoDBAtlasChatMemory",
        "MongoDB Atlas Chat Memory",
        "The whole conversation, kept in MongoDB.",
        _credential("a mongodb:// or mongodb+srv:// URL", "mongodb"),
        Option("databaseName", "Database", "text", "Default: the URL's, or else erstwhile."),
        Option("collectionName", "Collection name", "text", "Messages go to <name>_rows.", "erstwhile"),
    ),
    _memory(
        "RedisBackedChatMemory",
        "Redis-Backed Chat Memory",
        "The conversation, or its latest messages, kept in Redis.",
        _credential("a redis:// or rediss:// URL", "redis"),
        Option("windowSize", "Window size", "integer", "How many of the latest messages. Default: all."),
    ),
    _memory(
        "upstashRedisBackedChatMemory",
        "Upstash Redis-Backed Chat Memory",
        "The whole conversation, kept in Upstash.",
        Option("baseURL", "Upstash Redis REST URL", "url", "Give it as https://NAME.upstash.io.", required=True),
        _credential("the REST token", "upstash"),
    ),
    _memory(
        "ZepMemory",
        "Zep Memory - Open Source",
        "A Zep server's summary, and its last k messages.",
        Option("baseURL", "Base URL", "url", "Where Zep listens.", "http://127.0.0.1:8000"),
        _credential("Zep's API key, if it asks for one"),
        *_ZEP_OPTIONS,
    ),
    _memory(
        "ZepMemoryCloud",
        "Zep Memory - Cloud",
        "Zep Cloud's context, and its last k messages.",
        _credential("Zep's API key", "zep"),
        Option(
            "memoryType",
            "Memory type",
            "choice",
            "message_window leaves Zep's context out.",
            "perpetual",
            choices=("perpetual", "message_window"),
        ),
        Option("baseURL", "Base URL", "url", "Default: Zep Cloud.", advanced=True),
        *_ZEP_OPTIONS,
    ),
)
MEMORIES = {node.type: node for node in _MEMORY_NODES}

MODEL = Node(
    "model",
    "Chat Model",
    "Any OpenAI-compatible endpoint. With no URL it is the server's LLM, and with none of those, replies quote memory.",
    (
        Option("url", "Base URL", "url", "Such as https://api.openai.com/v1. Default: the server's LLM."),
        Option("name", "Model name", "text", "Such as gpt-4o-mini."),
        _credential("the API key"),
        Option("temperature", "Temperature", "number", "Higher is more varied.", maximum=2),
        Option("top_p", "Top probability", "number", "From 0 to 1.", advanced=True, maximum=1),
        Option("max_tokens", "Max tokens", "integer", "The longest reply.", advanced=True, minimum=1),
        Option("timeout", "Timeout", "number", "Seconds of silence.", advanced=True, minimum=0.01, maximum=3600),
    ),
    category="model",
    connects=True,
)
PROMPT = Node(
    "prompt",
    "Prompt",
    "The instructions for the model.",
    (
        Option(
            "template",
            "System prompt",
            "multiline",
            "{chat_history} stands for the memory, and all else is sent as it is. Without it, memory follows.",
            DEFAULT_TEMPLATE,
        ),
        Option("style", "Style", "choice", "How memory is laid out.", "sections", choices=("sections", "numbered")),
    ),
    category="prompt",
)
NODES = (*_MEMORY_NODES, MODEL, PROMPT)
