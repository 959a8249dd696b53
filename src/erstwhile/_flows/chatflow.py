"""From a chatflow that Flowise exported to a flow."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from erstwhile._errors import AlreadyExists, InvalidInput
from erstwhile._flows.flow import MODEL_INPUTS, Flow
from erstwhile._flows.nodes import MEMORIES, MODEL
from erstwhile._flows.registry import Flows, with_warnings
from erstwhile._inputs.validation import parse_json, validated

# Models that speak OpenAI's protocol, and where they listen when the node doesn't say. None: the server's LLM.
_MODELS = {
    "chatOpenAI": None,
    "chatOpenAICustom": None,
    "chatLocalAI": None,
    "chatOllama": None,
    "chatOpenRouter": "https://openrouter.ai/api/v1",
}
_ADDRESS_INPUTS = ("basepath", "basePath", "baseUrl")
_CHAINS = ("conversationChain",)
_PROMPTS = ("chatPromptTemplate",)
_AGENTFLOW_MODELS = ("llmAgentflow",)
_UNSET: tuple[object, ...] = (None, "", [], {}, False)


class Unsupported(BaseModel):
    id: str
    name: str
    label: str
    reason: str


class ImportedFlow(BaseModel):
    flow: Flow
    unsupported: list[Unsupported]
    notes: list[str]


@dataclass
class _Reader:
    flow: dict[str, Any] = field(default_factory=dict)
    positions: dict[str, Any] = field(default_factory=dict)
    unsupported: list[Unsupported] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    chains: int = 0

    def read(self, node: object) -> None:
        data = _object(_object(node).get("data"))
        name, inputs = str(data.get("name") or "unknown"), _object(data.get("inputs"))
        label = str(data.get("label") or name)
        try:
            if part := self._take(name, label, inputs, str(data.get("category"))):
                self.positions[part] = _object(_object(node).get("position"))
        except InvalidInput as error:
            id = str(_object(node).get("id") or data.get("id") or "")
            self.unsupported.append(Unsupported(id=id, name=name, label=label, reason=str(error)))

    def _take(self, name: str, label: str, inputs: Mapping[str, Any], category: str) -> str | None:
        if name in MEMORIES:
            return self._memory(name, label, inputs)
        if name in _MODELS:
            return self._model(name, label, inputs)
        if name in _CHAINS:
            return self._chain(inputs)
        if name in _PROMPTS:
            self._prompt(label, inputs)
            return None
        if name in _AGENTFLOW_MODELS:
            return self._agentflow(label, inputs)
        reasons = {
            "Memory": "Erstwhile has no such memory. Choose one of its memory nodes.",
            "Chat Models": "Only OpenAI-compatible models can be run. Give the flow the provider's compatible URL.",
        }
        raise InvalidInput(reasons.get(category, "Erstwhile runs a model, a prompt and a memory, and no other node."))

    def _claim(self, part: str) -> None:
        if part in self.flow:
            raise InvalidInput(f"A flow has one {part}, and another node came first.")

    def _memory(self, name: str, label: str, inputs: Mapping[str, Any]) -> str:
        self._claim("memory")
        node = MEMORIES[name]
        known = {option.name for option in node.options} - {"credential"}
        options = node.checked({key: value for key, value in inputs.items() if key in known})
        self.flow["memory"] = {"type": name, "options": options}
        self._left_out(label, inputs, {*known, "model"})
        if name == "DynamoDBChatMemory":
            options["tableName"] += "-erstwhile"
            self.notes.append(f"Flowise's table has other keys, so messages go to {options['tableName']}.")
        if node.connects and not name.startswith("Zep"):
            self.notes.append(f"What {label} holds already stays where it is. Bring it over with `erstwhile import`.")
        return "memory"

    def _model(self, name: str, label: str, inputs: Mapping[str, Any]) -> str:
        self._claim("model")
        given = {ours: inputs.get(theirs) for theirs, ours in MODEL_INPUTS.items()}
        given["url"] = next(filter(None, map(inputs.get, _ADDRESS_INPUTS)), _MODELS[name])
        given["timeout"] = _seconds(inputs.get("timeout"))
        self.flow["model"] = MODEL.checked(given)
        self._left_out(label, inputs, {*MODEL_INPUTS, *_ADDRESS_INPUTS, "timeout", "streaming", "allowImageUploads"})
        if given["url"]:
            self.notes.append("Exports hold no credentials. If the model needs a key, name a credential for it.")
        else:
            self.notes.append(f"{label} names no URL, so the flow uses the server's LLM (ERSTWHILE_LLM_URL).")
        return "model"

    def _chain(self, inputs: Mapping[str, Any]) -> str:
        self.chains += 1
        if self.chains > 1:
            raise InvalidInput("A flow has one chain, and another node came first.")
        if isinstance(text := inputs.get("systemMessagePrompt"), str) and text:
            self.flow.setdefault("prompt", {"template": _unescaped(text)})
        return "prompt"

    def _prompt(self, label: str, inputs: Mapping[str, Any]) -> None:
        """As in Flowise, it takes the place of the chain's own system message."""
        if isinstance(text := inputs.get("systemMessagePrompt"), str) and text:
            self.flow["prompt"] = {"template": _unescaped(text)}
        plain_question = inputs.get("humanMessagePrompt") in ("{input}", "{question}", "{text}")
        self._left_out(label, inputs, {"systemMessagePrompt", *(["humanMessagePrompt"] if plain_question else [])})

    def _agentflow(self, label: str, inputs: Mapping[str, Any]) -> str:
        """An agent flow's LLM node carries its own model, messages and memory."""
        model = str(inputs.get("llmModel"))
        if model not in _MODELS:
            raise InvalidInput(f"Its model, {model}, does not speak OpenAI's protocol.")
        self._claim("model")
        kind = str(inputs.get("llmMemoryType")) if inputs.get("llmEnableMemory", True) else "none"
        window = {"k": inputs.get("llmMemoryWindowSize") or 20}
        name, options = {
            "none": ("bufferWindowMemory", {"k": 0}),
            "windowSize": ("bufferWindowMemory", window),
            "conversationSummary": ("conversationSummaryMemory", {}),
            "conversationSummaryBuffer": (
                "conversationSummaryBufferMemory",
                {"maxTokenLimit": inputs.get("llmMemoryMaxTokenLimit")},
            ),
        }.get(kind, ("bufferMemory", {}))
        self._memory(name, label, options)
        messages = inputs.get("llmMessages")
        said = map(_object, messages if isinstance(messages, list) else ())
        system = [str(message.get("content", "")) for message in said if message.get("role") in ("system", "developer")]
        self.flow["prompt"] = {"template": "\n\n".join(system)}
        self.notes.append(f"Of {label}, the model, the memory and the system messages were taken.")
        return self._model(model, label, _object(inputs.get("llmModelConfig")))

    def _left_out(self, label: str, inputs: Mapping[str, Any], used: set[str]) -> None:
        if names := [name for name, value in inputs.items() if name not in used and value not in _UNSET]:
            self.notes.append(f"These inputs of {label} were left out: {', '.join(names)}.")


def import_chatflow(flows: Flows, id: str, exported: object, *, replace: bool, dry_run: bool) -> ImportedFlow:
    """`exported` is the editor's export, or a chatflow as Flowise's own API gives it."""
    outer = _object(exported)
    graph = _object(parse_json(outer["flowData"])) if isinstance(outer.get("flowData"), str) else outer
    if not isinstance(graph.get("nodes"), list) or not graph["nodes"]:
        raise InvalidInput('This is no chatflow, as it has no "nodes". In Flowise, choose Settings, Export Chatflow.')
    reader = _Reader()
    for node in graph["nodes"]:
        reader.read(node)
    if "memory" not in reader.flow:
        reader.notes.append("It has no memory node that can be run, so the flow gets long-term memory.")
    if "model" not in reader.flow:
        reader.notes.append("It has no model that can be run, so the flow uses the server's LLM, if there is one.")
    name = outer["name"].strip()[:200] if isinstance(outer.get("name"), str) else ""
    flow = flows.completed(id, validated(Flow, reader.flow | {"name": name, "canvas": {"positions": reader.positions}}))
    flow.version = 0
    if flows.is_stored(id):
        earlier, kept = flows.get(id), ("namespace", "access", "widget", "version")
        flow = flow.model_copy(update={part: getattr(earlier, part) for part in kept})
        # The same import again is a retry, and no clash.
        if not replace and flow != earlier:
            raise AlreadyExists(f"There is a flow {id!r} already. Choose another id, or ask to replace it.")
    if not dry_run:
        flow = flows.put(id, flow)
    return ImportedFlow(flow=with_warnings(flow), unsupported=reader.unsupported, notes=reader.notes)


def _object(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _seconds(milliseconds: Any) -> float | None:
    try:
        return min(max(float(milliseconds) / 1000, 1.0), 3600.0)
    except (TypeError, ValueError, OverflowError):
        return None


def _unescaped(template: str) -> str:
    """LangChain's templates double a brace that is meant as text."""
    return template.replace("{{", "{").replace("}}", "}") if "{{" in template else template
