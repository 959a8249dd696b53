"""Memory for LLM applications: chat history, search, and facts that change over time."""

from erstwhile._agents.agent import Agent
from erstwhile._agents.briefing import Recollection
from erstwhile._agents.dialogue import Utterance, converse
from erstwhile._agents.goals import Goal
from erstwhile._aio import AsyncMemory, AsyncReplyStream, AsyncUser
from erstwhile._chat.turn import ReplyStream
from erstwhile._context.policies import Buffer, LongTerm, Summary, SummaryBuffer, Window
from erstwhile._errors import (
    AlreadyExists,
    Conflict,
    Damaged,
    ErstwhileError,
    InvalidInput,
    MissingExtra,
    ModelError,
    ModelUnavailable,
    NotFound,
    OutcomeUnknown,
    Stale,
    StoreError,
    Unavailable,
    UsageCapReached,
    VersionMismatch,
)
from erstwhile._extract.protocol import Claim, Extractor, Known, Reading
from erstwhile._facts.types import Category, Edge, Entity, Fact, Graph
from erstwhile._formats.report import ExportReport, ImportProgress, ImportReport
from erstwhile._memory import Memory
from erstwhile._models.embedders import OpenAIEmbedder, PrefixedEmbedder
from erstwhile._models.llm import OpenAIChat
from erstwhile._ops.api_keys import Key
from erstwhile._ops.audit import AuditEntry
from erstwhile._ports import LLM, Embedder, Store
from erstwhile._types import (
    UNKNOWN,
    Block,
    Completion,
    Context,
    Conversation,
    DateSpan,
    Erased,
    Failure,
    Finding,
    Hit,
    Hits,
    Message,
    Page,
    PruneReport,
    Reply,
    Retention,
    Settings,
    Source,
    StoredSummary,
    Usage,
    WorkReport,
)
from erstwhile._user import User

__all__ = [
    "LLM",
    "UNKNOWN",
    "Agent",
    "AlreadyExists",
    "AsyncMemory",
    "AsyncReplyStream",
    "AsyncUser",
    "AuditEntry",
    "Block",
    "Buffer",
    "Category",
    "Claim",
    "Completion",
    "Conflict",
    "Context",
    "Conversation",
    "Damaged",
    "DateSpan",
    "Edge",
    "Embedder",
    "Entity",
    "Erased",
    "ErstwhileError",
    "ExportReport",
    "Extractor",
    "Fact",
    "Failure",
    "Finding",
    "Goal",
    "Graph",
    "Hit",
    "Hits",
    "ImportProgress",
    "ImportReport",
    "InvalidInput",
    "Key",
    "Known",
    "LongTerm",
    "Memory",
    "Message",
    "MissingExtra",
    "ModelError",
    "ModelUnavailable",
    "NotFound",
    "OpenAIChat",
    "OpenAIEmbedder",
    "OutcomeUnknown",
    "Page",
    "PrefixedEmbedder",
    "PruneReport",
    "Reading",
    "Recollection",
    "Reply",
    "ReplyStream",
    "Retention",
    "Settings",
    "Source",
    "Stale",
    "Store",
    "StoreError",
    "StoredSummary",
    "Summary",
    "SummaryBuffer",
    "Unavailable",
    "Usage",
    "UsageCapReached",
    "User",
    "Utterance",
    "VersionMismatch",
    "Window",
    "WorkReport",
    "converse",
]
