"""A flow as it is stored and sent: a model, a prompt, one memory node, and who may use it."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

from pydantic import Field, field_validator, model_validator

from erstwhile._context.layout import PLACEHOLDER
from erstwhile._context.policies import Buffer, LongTerm, Policy, Summary, SummaryBuffer, Window
from erstwhile._context.prompting import Prompting
from erstwhile._errors import InvalidInput
from erstwhile._flows.nodes import LONG_TERM, MEMORIES, MODEL, PROMPT, Node
from erstwhile._flows.stores import ADDRESS_OPTIONS, FlowStore
from erstwhile._inputs import checks
from erstwhile._inputs.validation import Body, validated

DEFAULT_FLOW = "default"
FLOW_ID = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"
# Flowise's names for a model's options, and ours.
MODEL_INPUTS = {"modelName": "name", "temperature": "temperature", "maxTokens": "max_tokens", "topP": "top_p"}

# A store, a URL or a credential can never be overridden.
Overridable: TypeAlias = Literal[
    "sessionTTL",
    "k",
    "windowSize",
    "maxTokenLimit",
    "budget",
    "systemMessagePrompt",
    "modelName",
    "temperature",
    "maxTokens",
    "topP",
]

_ORIGIN = re.compile(r"\*|https?://[a-z0-9._\[\]:-]{1,260}")


def checked_id(id: str) -> str:
    if not re.fullmatch(FLOW_ID[1:-1], id):
        raise InvalidInput("A flow's id is up to 100 letters, digits, dots, hyphens or underscores, as in `support`.")
    return id


def without_negative_window(memory: Any) -> Any:
    """Flowise takes a negative window for an empty one, and so did format 1. Only a flow that is saved is refused."""
    match memory:
        case {"type": "bufferWindowMemory", "options": {"k": k} as options} if re.fullmatch(r"-\d+", str(k)):
            return {**memory, "options": {**options, "k": 0}}
    return memory


class ModelSettings(MODEL.settings):  # type: ignore[name-defined,misc]
    """With no `url`, the server's LLM is used."""


class PromptSettings(PROMPT.settings):  # type: ignore[name-defined,misc]
    """The instructions for the model, and how memory is laid out in them."""


class MemorySettings(Body):
    """`GET /v1/nodes` lists each type's options."""

    type: str = Field(default=LONG_TERM, json_schema_extra={"enum": list(MEMORIES)})
    options: dict[str, Any] = Field(default={})

    @model_validator(mode="after")
    def _checked(self) -> Self:
        if self.type not in MEMORIES:
            raise InvalidInput(f"There is no memory of that type. Choose from: {', '.join(MEMORIES)}.")
        self.options = self.node.checked(self.options)
        return self

    @property
    def node(self) -> Node:
        return MEMORIES[self.type]

    def store(self, namespace: str) -> FlowStore | None:
        """The database or Zep that it connects to, if any."""
        if self.type not in ADDRESS_OPTIONS:
            return None
        address = {name: self.options[name] for name in ADDRESS_OPTIONS[self.type]}
        return FlowStore(namespace=namespace, type=self.type, options=address)

    def policy(self) -> Policy:
        options = self.options
        match self.type:
            case "longTermMemory":
                return LongTerm(min_score=options["minScore"], favor_topic=options["favorTopic"])
            case "bufferWindowMemory":
                return Window(options["k"])
            case "conversationSummaryMemory":
                return Summary(options["maxChars"])
            case "conversationSummaryBufferMemory":
                return SummaryBuffer(options["maxTokenLimit"], options["maxChars"])
            case "ZepMemory" | "ZepMemoryCloud":
                return Buffer(options["k"])
        return Buffer(options.get("windowSize") or None)


class RateLimit(Body):
    """For each client address, on each server."""

    requests: int = Field(default=30, ge=1, le=10**6)
    seconds: float = Field(default=60, gt=0, le=86_400)


class Access(Body):
    public: bool = Field(default=False, description="Visitors without a key may chat, in an id space of their own.")
    allowed_origins: list[str] = Field(default=[], description="The sites whose pages may call it; `*` is all.")
    rate_limit: RateLimit | None = Field(
        default=None, description="With none, only visitors are limited: to 30 a minute."
    )
    open_sessions: bool = Field(default=False, description="Visitors may name any session, as in Flowise.")
    overrides: list[Overridable] = Field(default=["sessionTTL"], description="What a caller with a key may override.")

    @field_validator("allowed_origins")
    @classmethod
    def _checked(cls, given: list[str]) -> list[str]:
        origins = [origin.strip().lower().rstrip("/") for origin in given if origin.strip()]
        if not all(map(_ORIGIN.fullmatch, origins)):
            raise InvalidInput("An origin has no path, as in https://shop.example. Use * for every site.")
        return origins


class Flow(Body):
    id: str = Field(default="", description="Taken from the path.")
    name: Annotated[str, Field(max_length=200)] = ""
    namespace: str = Field(default="", description="Default: `<the server's>/flows/<id>`; for `default`, the server's.")
    model: ModelSettings = ModelSettings()
    prompt: PromptSettings = PromptSettings()
    memory: MemorySettings = MemorySettings()
    access: Access = Access()
    widget: dict[str, Any] = Field(default={}, description="Settings for the embedded chat. Anyone can read them.")
    canvas: dict[str, Any] = Field(default={}, description="The editor's layout, kept as it is.")
    version: int | None = Field(
        default=None,
        ge=0,
        description="Send the one that you read, or 0 for a new flow. None skips the check.",
    )
    warnings: list[str] = Field(default=[], description="Ignored when sent.")

    @field_validator("namespace", "name", mode="before")
    @classmethod
    def _unset(cls, given: object) -> object:
        return "" if given is None or given == "" else checks.name("It", given)

    @property
    def store(self) -> FlowStore | None:
        return self.memory.store(self.namespace)

    @property
    def database(self) -> FlowStore | None:
        """Where its messages are kept. None is the server's store, of which Zep only gets a copy."""
        return self.store if self.store and not self.store.is_zep else None

    def prompting(self) -> Prompting:
        options = self.memory.options
        return Prompting(
            policy=self.memory.policy(),
            budget=options.get("budget"),
            style=self.prompt.style,
            template=self.prompt.template.replace("{" + options["memoryKey"] + "}", PLACEHOLDER),
        )

    def overridden(self, config: Mapping[str, Any]) -> tuple["Flow", list[str]]:
        """The flow with the overrides that its owner allows, and the names of those that were ignored."""
        if not config:
            return self, []
        data, ignored = self.model_dump(), []
        for name, value in config.items():
            if isinstance(value, dict) and name in get_args(Overridable):
                value = self._for_our_node(value)
            if name not in self.access.overrides or value is None:
                ignored.append(name)
            elif name in MODEL_INPUTS:
                data["model"][MODEL_INPUTS[name]] = value
            elif name == "systemMessagePrompt":
                data["prompt"]["template"] = value
            elif name in self.memory.options:
                data["memory"]["options"][name] = value
            else:
                ignored.append(name)
        return validated(Flow, data | {"memory": without_negative_window(data["memory"])}), ignored

    def _for_our_node(self, by_node: Mapping[str, Any]) -> Any:
        """Flowise's node ids are the node's type and a number."""
        ours = (f"{self.memory.type}_", "chat", "conversationChain_")
        return next((value for node, value in by_node.items() if node.startswith(ours)), None)
