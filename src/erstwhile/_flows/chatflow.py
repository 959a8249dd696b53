"""From a chatflow that Flowise exported to a flow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from erstwhile._errors import AlreadyExists, InvalidInput
from erstwhile._flows import chatflow_prompts as prompts
from erstwhile._flows.chatflow_graph import Node, as_object, in_wiring_order
from erstwhile._flows.flow import MODEL_INPUTS, Flow, without_negative_window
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
# Chains and agents, and the input that holds the system message of each.
_CHAINS = {
    "conversationChain": "systemMessagePrompt",
    "llmChain": "",
    "toolAgent": "systemMessage",
    "conversationalAgent": "systemMessage",
    "conversationalRetrievalToolAgent": "systemMessage",
    "conversationalRetrievalAgent": "systemMessage",
    "openAIFunctionAgent": "systemMessage",
    "openAIToolAgent": "systemMessage",
}
_PROMPTS = ("chatPromptTemplate", "promptTemplate")
# An agent flow's nodes that call a model, and how the names of their inputs begin.
_AGENTFLOW_MODELS = {"llmAgentflow": "llm", "agentAgentflow": "agent"}
_AGENTFLOW_EXTRAS = ("agentTools", "agentKnowledgeDocumentStores", "agentKnowledgeVSEmbeddings", "llmStructuredOutput")
_WITHOUT_EFFECT = ("startAgentflow", "stickyNote", "stickyNoteAgentflow")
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
    templates: int = 0

    def read(self, nodes: Sequence[Node]) -> None:
        """A node that is not connected stands in only where no connected one has its job."""
        served = {_job(node) for node in nodes if node.is_wired}
        for node in nodes:
            try:
                if not node.is_wired and (job := _job(node)) and (job in served or (job == "prompt" and served)):
                    raise InvalidInput("It is not connected, so Flowise does not use it.")
                if part := self._take(node.name, node.label, node.inputs, node.category):
                    self.positions[part] = node.position
            except InvalidInput as error:
                self.unsupported.append(Unsupported(id=node.id, name=node.name, label=node.label, reason=str(error)))

    def _take(self, name: str, label: str, inputs: Mapping[str, Any], category: str) -> str | None:
        if name in MEMORIES:
            return self._memory(name, label, inputs)
        if name in _MODELS:
            return self._model(name, label, inputs)
        if name in _CHAINS:
            return self._chain(name, label, inputs)
        if name in _PROMPTS:
            self._prompt(label, inputs)
            return None
        if name in _AGENTFLOW_MODELS:
            return self._agentflow(label, inputs, _AGENTFLOW_MODELS[name])
        if name in _WITHOUT_EFFECT:
            return None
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
        given = {"type": name, "options": {key: value for key, value in inputs.items() if key in known}}
        options = node.checked(without_negative_window(given)["options"])
        self.flow["memory"] = {"type": name, "options": options}
        self._left_out(label, inputs, {*known, "model"})
        if name == "DynamoDBChatMemory":
            options["tableName"] += "-erstwhile"
            self.notes.append(f"Flowise's table has other keys, so messages go to {options['tableName']}.")
        if node.connects and not name.startswith("Zep"):
            self.notes.append(f"What {label} holds already stays where it is. Import it to bring it over.")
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
            self.notes.append(f"{label} names no URL, so the flow uses the server's LLM.")
        return "model"

    def _chain(self, name: str, label: str, inputs: Mapping[str, Any]) -> str:
        self.chains += 1
        if self.chains > 1:
            raise InvalidInput("A flow has one chain, and another node came first.")
        if (text := prompts.from_langchain(inputs.get(_CHAINS[name]))) and "prompt" not in self.flow:
            self._set_prompt(label, [text], [])
        if name.endswith("Agent"):
            self.notes.append(f"Of {label}, the system message was taken. The flow calls no tools.")
        return "prompt"

    def _prompt(self, label: str, inputs: Mapping[str, Any]) -> None:
        """As in Flowise, it takes the place of the chain's own system message."""
        self.templates += 1
        if self.templates > 1:
            raise InvalidInput("A flow has one prompt, and another node came first.")
        values = prompts.values_in(inputs.get("promptValues"))
        system = prompts.from_langchain(inputs.get("systemMessagePrompt"), values)
        human = prompts.from_langchain(inputs.get("humanMessagePrompt") or inputs.get("template"), values, asks=True)
        self._set_prompt(label, [system], [human])
        self._left_out(label, inputs, {"systemMessagePrompt", "humanMessagePrompt", "template", "promptValues"})

    def _set_prompt(self, label: str, system: Sequence[str], user: Sequence[str]) -> None:
        template, notes = prompts.joined(label, system, user)
        if template:
            self.flow["prompt"] = {"template": template}
        self.notes += notes

    def _agentflow(self, label: str, inputs: Mapping[str, Any], prefix: str) -> str:
        """An agent flow's LLM or Agent node carries its own model, messages and memory."""
        own = {name.removeprefix(prefix): value for name, value in inputs.items()}
        model = str(own.get("Model"))
        if model not in _MODELS:
            raise InvalidInput(f"Its model, {model}, does not speak OpenAI's protocol.")
        self._claim("model")
        messages = [as_object(one) for one in own["Messages"]] if isinstance(own.get("Messages"), list) else []
        said = [(str(message.get("role")), prompts.from_editor(message.get("content"))) for message in messages]
        user = [*(text for role, text in said if role == "user"), prompts.from_editor(own.get("UserMessage"))]
        kind = str(own.get("MemoryType")) if own.get("EnableMemory", True) else "none"
        window = {"k": own.get("MemoryWindowSize") or 20}
        name, options = {
            "none": ("bufferWindowMemory", {"k": 0}),
            "windowSize": ("bufferWindowMemory", window),
            "conversationSummary": ("conversationSummaryMemory", {}),
            "conversationSummaryBuffer": (
                "conversationSummaryBufferMemory",
                {"maxTokenLimit": own.get("MemoryMaxTokenLimit")},
            ),
        }.get(kind, ("bufferMemory", {}))
        self._memory(name, label, options)
        self.flow["prompt"] = {"template": ""}
        self._set_prompt(label, [text for role, text in said if role in ("system", "developer")], user)
        self.notes.append(f"Of {label}, the model, the memory and the system and user messages were taken.")
        if any(role == "assistant" for role, _ in said):
            self.notes.append(f"The assistant's messages in {label} were left out.")
        self._left_out(label, {name: inputs.get(name) for name in _AGENTFLOW_EXTRAS}, set())
        return self._model(model, label, as_object(own.get("ModelConfig")))

    def _left_out(self, label: str, inputs: Mapping[str, Any], used: set[str]) -> None:
        if names := [name for name, value in inputs.items() if name not in used and value not in _UNSET]:
            self.notes.append(f"These inputs of {label} were left out: {', '.join(names)}.")


def read_chatflow(flows: Flows, id: str, exported: object, *, replace: bool) -> ImportedFlow:
    """The flow to save. `exported` is the editor's export, or a chatflow as Flowise's own API gives it."""
    outer = as_object(exported)
    graph = as_object(parse_json(outer["flowData"])) if isinstance(outer.get("flowData"), str) else outer
    if not isinstance(graph.get("nodes"), list) or not graph["nodes"]:
        raise InvalidInput('This is no chatflow, as it has no "nodes". In Flowise, choose Settings, Export Chatflow.')
    reader = _Reader()
    reader.read(in_wiring_order(graph["nodes"], graph.get("edges")))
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
    return ImportedFlow(flow=with_warnings(flow), unsupported=reader.unsupported, notes=reader.notes)


def _job(node: Node) -> str | None:
    if node.name in MEMORIES or node.category == "Memory":
        return "memory"
    if node.name in _MODELS or node.name in _AGENTFLOW_MODELS or node.category in ("Chat Models", "LLMs"):
        return "model"
    return "prompt" if node.name in _PROMPTS else "chain" if node.name in _CHAINS else None


def _seconds(milliseconds: Any) -> float | None:
    try:
        return min(max(float(milliseconds) / 1000, 1.0), 3600.0)
    except (TypeError, ValueError, OverflowError):
        return None
