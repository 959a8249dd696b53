// Generated from the server's OpenAPI document by `npm run types`. Don't edit it.

export interface Shapes {}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Access".
 */
export interface Access {
  /**
   * Visitors without a key may chat, in an id space of their own.
   */
  public: boolean;
  /**
   * The sites whose pages may call it; `*` is all.
   */
  allowed_origins: string[];
  /**
   * With none, only visitors are limited: to 30 a minute.
   */
  rate_limit: RateLimit | null;
  /**
   * Visitors may name any session, as in Flowise.
   */
  open_sessions: boolean;
  /**
   * What a caller with a key may override.
   */
  overrides: (
    | "sessionTTL"
    | "k"
    | "windowSize"
    | "maxTokenLimit"
    | "budget"
    | "systemMessagePrompt"
    | "modelName"
    | "temperature"
    | "maxTokens"
    | "topP"
  )[];
}
/**
 * For each client address, on each server.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "RateLimit".
 */
export interface RateLimit {
  requests: number;
  seconds: number;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "AgentGoals".
 */
export interface AgentGoals {
  /**
   * What to find out: names, or names with questions.
   */
  goals:
    | string[]
    | {
        [k: string]: string;
      };
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "AgentRecall".
 */
export interface AgentRecall {
  query: string;
  k: number;
  min_score: number;
}
/**
 * `context` is null when the reply is that of an earlier request with the same Idempotency-Key.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "AgentReply".
 */
export interface AgentReply {
  text: string;
  message: Message;
  context: Context | null;
  goals: Goal[];
}
/**
 * One stored turn. `at` is when it was said; `sequence` is its place among all of the user's messages.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Message".
 */
export interface Message {
  id: string;
  conversation: string;
  role: string;
  content:
    | string
    | {
        [k: string]: unknown;
      }[]
    | null;
  at: string | null;
  stored_at: string;
  sequence: number;
  speaker: string | null;
  metadata: {
    [k: string]: unknown;
  };
  tool_calls:
    | {
        [k: string]: unknown;
      }[]
    | null;
  tool_call_id: string | null;
  tags: {
    [k: string]: string;
  };
  dates: DateSpan[];
}
/**
 * A time that a text mentions, in the speaker's zone. `end` is the first moment after it.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "DateSpan".
 */
export interface DateSpan {
  start: string;
  end: string;
  precision: "time" | "day" | "week" | "month" | "season" | "year";
  text: string;
}
/**
 * What the next reply needs, as one text and as chat messages. Neither form is over the budget.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Context".
 */
export interface Context {
  text: string;
  messages: {
    [k: string]: unknown;
  }[];
  tokens: number;
  budget: number | null;
  sources: Source[];
  notes: string[];
}
/**
 * Something that a context quotes. `id` is a message id, a fact id, a block name or a conversation id.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Source".
 */
export interface Source {
  kind: "block" | "fact" | "summary" | "recalled" | "recent";
  id: string;
  conversation: string | null;
}
/**
 * Something to find out about a person. `source` is the id of the message that gave the `value`.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Goal".
 */
export interface Goal {
  name: string;
  value: string | null;
  source: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "AgentRequest".
 */
export interface AgentRequest {
  /**
   * What to find out: names, or names with questions.
   */
  goals:
    | string[]
    | {
        [k: string]: string;
      };
  persona: string;
  min_score: number;
  budget: number;
  recall_across_people: boolean;
  text: string;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "AgentSelf".
 */
export interface AgentSelf {
  name: string;
  namespace: string;
  self_description: string;
}
/**
 * One request that erased, exported, changed or added something.
 *
 * `user` is None once they are erased, and `user_digest` too if the request concerned no single user. `target` is the
 * id of a flow or a key, or the digest of any other id. A request that has `failed` may have done part of its work.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "AuditEntry".
 */
export interface AuditEntry {
  at: string;
  key: string;
  effect: "erased" | "exported" | "changed" | "added";
  action: string;
  namespace: string | null;
  user: string | null;
  user_digest: string | null;
  target: string | null;
  counts: {
    [k: string]: number;
  };
  failed: boolean;
}
/**
 * A named text that is in every context. `version` rises with each change.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Block".
 */
export interface Block {
  name: string;
  text: string;
  max_chars: number;
  version: number;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "BlockEdit".
 */
export interface BlockEdit {
  /**
   * A passage that stands there once, or empty to add a line.
   */
  old: string;
  new: string;
  version: number | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "BlockText".
 */
export interface BlockText {
  text: string;
  max_chars: number | null;
  /**
   * Write only if the block is still at this version.
   */
  version: number | null;
}
/**
 * An option that is left out is the flow's.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Chat".
 */
export interface Chat {
  conversation: string | null;
  budget: number | null;
  policy: PolicyChoice | null;
  style: ("sections" | "numbered") | null;
  template: string | null;
  show_tags: boolean | null;
  /**
   * Text, or OpenAI-style parts.
   */
  text:
    | string
    | {
        [k: string]: unknown;
      }[];
  speaker: string | null;
  /**
   * Where the speaker is now, such as Europe/Berlin or +02:00.
   */
  timezone: string | null;
  metadata: {
    [k: string]: unknown;
  };
  /**
   * Send the events `context`, `token` many times, and `done` or `error`.
   */
  stream: boolean;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "PolicyChoice".
 */
export interface PolicyChoice {
  type: "buffer" | "window" | "summary" | "summary_buffer" | "long_term";
  min_score: number | null;
  favor_topic: boolean | null;
  last: number | null;
  k: number | null;
  max_tokens: number | null;
  max_chars: number | null;
}
/**
 * Every other field goes to the LLM as it is.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "ChatCompletionRequest".
 */
export interface ChatCompletionRequest {
  /**
   * @minItems 1
   */
  messages: ChatTurn[];
  /**
   * A flow's id chooses that flow and its model. Any other is passed on.
   */
  model: string | null;
  /**
   * Whose memory. It is not passed on.
   */
  user: string | null;
  /**
   * Stands in for `user`.
   */
  safety_identifier: string | null;
  stream: boolean | null;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "ChatTurn".
 */
export interface ChatTurn {
  role: "system" | "developer" | "user" | "assistant" | "tool" | "function";
  content:
    | string
    | {
        [k: string]: unknown;
      }[]
    | null;
  tool_calls:
    | {
        [k: string]: unknown;
      }[]
    | null;
  [k: string]: unknown;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "ChatReply".
 */
export interface ChatReply {
  text: string;
  question: Message;
  message: Message;
  context: Context;
  prompt: {
    [k: string]: unknown;
  }[];
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Checked".
 */
export interface Checked {
  ok: boolean;
  findings: Finding[];
}
/**
 * One line of `doctor`'s report. A warning or a failure says how to mend it.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Finding".
 */
export interface Finding {
  level: "ok" | "warning" | "failure";
  subject: string;
  detail: string;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "ConnectionTest".
 */
export interface ConnectionTest {
  memory: MemorySettings | null;
  model: ModelSettings | null;
}
/**
 * `GET /v1/nodes` lists each type's options.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "MemorySettings".
 */
export interface MemorySettings {
  type:
    | "longTermMemory"
    | "bufferMemory"
    | "bufferWindowMemory"
    | "conversationSummaryMemory"
    | "conversationSummaryBufferMemory"
    | "DynamoDBChatMemory"
    | "MongoDBAtlasChatMemory"
    | "RedisBackedChatMemory"
    | "upstashRedisBackedChatMemory"
    | "ZepMemory"
    | "ZepMemoryCloud";
  options: {
    [k: string]: unknown;
  };
}
/**
 * With no `url`, the server's LLM is used.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "ModelSettings".
 */
export interface ModelSettings {
  /**
   * Such as https://api.openai.com/v1. Default: the server's LLM.
   */
  url: string | null;
  /**
   * Such as gpt-4o-mini.
   */
  name: string | null;
  /**
   * A name: the server's ERSTWHILE_CREDENTIAL_<NAME> holds the API key.
   */
  credential: string | null;
  /**
   * Higher is more varied.
   */
  temperature: number | null;
  /**
   * From 0 to 1.
   */
  top_p: number | null;
  /**
   * The longest reply.
   */
  max_tokens: number | null;
  /**
   * Seconds of silence.
   */
  timeout: number | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "ContextRequest".
 */
export interface ContextRequest {
  conversation: string | null;
  budget: number | null;
  policy: PolicyChoice | null;
  style: ("sections" | "numbered") | null;
  template: string | null;
  show_tags: boolean | null;
  query: string;
  now: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Correction".
 */
export interface Correction {
  text: string | null;
  value: string | null;
  category: string | null;
  importance: number | null;
  metadata: {
    [k: string]: unknown;
  } | null;
  pinned: boolean | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Day".
 */
export interface Day {
  day: string;
  messages: number;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Dialogue".
 */
export interface Dialogue {
  /**
   * @maxItems 20
   */
  agents: NamedAgent[];
  opening: string;
  turns: number;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "NamedAgent".
 */
export interface NamedAgent {
  /**
   * What to find out: names, or names with questions.
   */
  goals:
    | string[]
    | {
        [k: string]: string;
      };
  persona: string;
  min_score: number;
  budget: number;
  recall_across_people: boolean;
  name: string;
}
/**
 * `gone` counts the facts and recalled messages that have been erased since.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "EarlierContext".
 */
export interface EarlierContext {
  tokens: number;
  budget: number | null;
  recent: number;
  facts: Fact[];
  recalled: Message[];
  gone: number;
}
/**
 * Something that a speaker told about their life. It holds from `valid_at` until `invalid_at`.
 *
 * `text` is in the speaker's words and `quote` is the sentence around it. `relation` and `value` are None for a plain
 * statement. `when` is the date that the speaker gave, with its precision. `sources` are message ids, and
 * `expired_sources` those of them whose messages have been pruned. `ended_by` holds the later words that ended it. A
 * fact that is `corrected` was reworded by hand, so nobody said its `text` and it has no `quote`. `role` is
 * "assistant" or "tool" if the words are not a person's.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Fact".
 */
export interface Fact {
  id: string;
  text: string;
  category: string;
  subject: string;
  relation: string | null;
  value: string | null;
  importance: number;
  valid_at: string | null;
  invalid_at: string | null;
  sources: string[];
  status: "current" | "planned" | "expected" | "ended";
  pinned: boolean;
  quote: string;
  speaker: string | null;
  said_at: string | null;
  when: DateSpan | null;
  origin: "rules" | "llm" | "manual";
  expired_sources: string[];
  metadata: {
    [k: string]: unknown;
  };
  ended_by: string | null;
  corrected: boolean;
  role: string;
}
/**
 * A fact as a link between two entities, by their names.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Edge".
 */
export interface Edge {
  source: string;
  relation: string;
  target: string;
  fact: Fact;
}
/**
 * A person, place or thing that facts are about. `aliases` are its other names, such as "user's sister".
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Entity".
 */
export interface Entity {
  name: string;
  aliases: string[];
}
/**
 * What an erasure removed. It is false when that was nothing.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Erased".
 */
export interface Erased {
  messages: number;
  conversations: number;
  facts: number;
  summaries: number;
  blocks: number;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Error".
 */
export interface Error {
  error: ErrorDetail;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "ErrorDetail".
 */
export interface ErrorDetail {
  code: string;
  message: string;
}
/**
 * Background work that failed. Once `parked`, it waits for `process_pending(retry_parked=True)`.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Failure".
 */
export interface Failure {
  user: string;
  task: string;
  error: string;
  conversation: string | null;
  parked: boolean;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Flow".
 */
export interface Flow {
  /**
   * Taken from the path.
   */
  id: string;
  name: string;
  /**
   * Default: `<the server's>/flows/<id>`; for `default`, the server's.
   */
  namespace: string;
  model: ModelSettings;
  prompt: PromptSettings;
  memory: MemorySettings;
  access: Access;
  /**
   * Settings for the embedded chat. Anyone can read them.
   */
  widget: {
    [k: string]: unknown;
  };
  /**
   * The editor's layout, kept as it is.
   */
  canvas: {
    [k: string]: unknown;
  };
  /**
   * Send the one that you read, or 0 for a new flow. None skips the check.
   */
  version: number | null;
  /**
   * Ignored when sent.
   */
  warnings: string[];
}
/**
 * The instructions for the model, and how memory is laid out in them.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "PromptSettings".
 */
export interface PromptSettings {
  /**
   * {chat_history} stands for the memory, and all else is sent as it is. Without it, memory follows.
   */
  template: string;
  /**
   * How memory is laid out.
   */
  style: "sections" | "numbered";
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Found".
 */
export interface Found {
  items: UsersHit[];
  next: string | null;
  notes: string[];
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "UsersHit".
 */
export interface UsersHit {
  message: Message;
  score: number;
  signals: {
    [k: string]: number;
  };
  user: string;
}
/**
 * Entities and the relations between them, nearest to the starting point first.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Graph".
 */
export interface Graph {
  entities: Entity[];
  edges: Edge[];
}
/**
 * A message that a search found. `signals` holds each signal's share of the ranking.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Hit".
 */
export interface Hit {
  message: Message;
  score: number;
  signals: {
    [k: string]: number;
  };
}
/**
 * What is still stored of one import. `conversation` is the first that it wrote to, and `title` is that one's.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Import".
 */
export interface Import {
  id: string;
  at: string;
  messages: number;
  conversations: number;
  conversation: string;
  title: string | null;
}
/**
 * What an import added or, in a dry run, would add.
 *
 * `conversations` counts the new ones, and `extended` those that were there and grew. `existing`, `erased` and
 * `changed` count messages that an earlier import brought: they are stored, were erased since, or now differ in
 * the source. `skipped` counts records by reason. `assumed` maps an option to what was assumed without it.
 * `erased_users` names those in the source who were erased here: they are left out, unless `restore_erased` is set.
 * `id` is what `undo_import` takes, and is None if there is nothing to undo. `replaced` counts the messages of an
 * earlier import that were taken out first.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "ImportReport".
 */
export interface ImportReport {
  conversations: number;
  messages: number;
  extended: number;
  existing: number;
  erased: number;
  changed: number;
  users: number;
  formats: string[];
  speakers: string[];
  skipped: {
    [k: string]: number;
  };
  assumed: {
    [k: string]: string;
  };
  notes: string[];
  dry_run: boolean;
  erased_users: string[];
  id: string | null;
  replaced: number;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "ImportedFlow".
 */
export interface ImportedFlow {
  flow: Flow;
  unsupported: Unsupported[];
  notes: string[];
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Unsupported".
 */
export interface Unsupported {
  id: string;
  name: string;
  label: string;
  reason: string;
}
/**
 * One of a server's keys, without its secret.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Key".
 */
export interface Key {
  id: string;
  name: string | null;
  scope: "admin" | "namespace" | "user";
  namespace: string | null;
  user: string | null;
  created_at: string;
  revoked_at: string | null;
  expires_at: string | null;
  read_only: boolean;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "KeyWithSecret".
 */
export interface KeyWithSecret {
  id: string;
  name: string | null;
  scope: "admin" | "namespace" | "user";
  namespace: string | null;
  user: string | null;
  created_at: string;
  revoked_at: string | null;
  expires_at: string | null;
  read_only: boolean;
  key: string;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Me".
 */
export interface Me {
  authenticated: boolean;
  keys_required: boolean;
  scope: ("admin" | "namespace" | "user") | null;
  namespace: string | null;
  user: string | null;
  read_only: boolean;
  expires_at: string | null;
  version: string;
  llm: boolean;
  embedder: boolean;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "NewFact".
 */
export interface NewFact {
  text: string;
  category: string | null;
  subject: string | null;
  relation: string | null;
  value: string | null;
  importance: number | null;
  at: string | null;
  pinned: boolean;
  metadata: {
    [k: string]: unknown;
  } | null;
  /**
   * The id of a fact that ends with this one.
   */
  replaces: string | null;
  until: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "NewKey".
 */
export interface NewKey {
  scope: "admin" | "namespace" | "user";
  name: string | null;
  namespace: string | null;
  user: string | null;
  read_only: boolean;
  expires_at: string | null;
  /**
   * Seconds, in place of `expires_at`.
   */
  expires_in: number | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "NewMessage".
 */
export interface NewMessage {
  /**
   * Text, or OpenAI-style parts.
   */
  content:
    | string
    | {
        [k: string]: unknown;
      }[]
    | null;
  conversation: string | null;
  role: ("user" | "assistant" | "system" | "developer" | "tool") | null;
  speaker: string | null;
  /**
   * When it was said, in ISO 8601, or `unknown`. Default: now.
   */
  at: string | null;
  id: string | null;
  metadata: {
    [k: string]: unknown;
  } | null;
  tool_calls:
    | {
        [k: string]: unknown;
      }[]
    | null;
  tool_call_id: string | null;
}
/**
 * One message, or a batch in `messages`.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "NewMessages".
 */
export interface NewMessages {
  /**
   * Text, or OpenAI-style parts.
   */
  content:
    | string
    | {
        [k: string]: unknown;
      }[]
    | null;
  conversation: string | null;
  role: ("user" | "assistant" | "system" | "developer" | "tool") | null;
  speaker: string | null;
  /**
   * When it was said, in ISO 8601, or `unknown`. Default: now.
   */
  at: string | null;
  id: string | null;
  metadata: {
    [k: string]: unknown;
  } | null;
  tool_calls:
    | {
        [k: string]: unknown;
      }[]
    | null;
  tool_call_id: string | null;
  messages: NewMessage[] | null;
  /**
   * Leave vectors to the worker.
   */
  defer: boolean;
  /**
   * Erase the conversation this many seconds from now.
   */
  ttl: number | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Node".
 */
export interface Node {
  type: string;
  label: string;
  description: string;
  options: Option[];
  category: "memory" | "model" | "prompt";
  needs_model: boolean;
  connects: boolean;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Option".
 */
export interface Option {
  name: string;
  label: string;
  kind: "text" | "multiline" | "integer" | "number" | "boolean" | "choice" | "url" | "credential";
  description: string;
  default: unknown;
  required: boolean;
  advanced: boolean;
  choices: string[];
  minimum: number;
  maximum: number;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "OtherMemory".
 */
export interface OtherMemory {
  user: string;
  text: string;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Page_AuditEntry_".
 */
export interface PageAuditEntry {
  items: AuditEntry[];
  next: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Page_Block_".
 */
export interface PageBlock {
  items: Block[];
  next: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Page_Fact_".
 */
export interface PageFact {
  items: Fact[];
  next: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Page_Failure_".
 */
export interface PageFailure {
  items: Failure[];
  next: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Page_Flow_".
 */
export interface PageFlow {
  items: Flow[];
  next: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Page_Goal_".
 */
export interface PageGoal {
  items: Goal[];
  next: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Page_Key_".
 */
export interface PageKey {
  items: Key[];
  next: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Page_Message_".
 */
export interface PageMessage {
  items: Message[];
  next: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Page_Node_".
 */
export interface PageNode {
  items: Node[];
  next: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Page_OtherMemory_".
 */
export interface PageOtherMemory {
  items: OtherMemory[];
  next: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Page_Recollection_".
 */
export interface PageRecollection {
  items: Recollection[];
  next: string | null;
}
/**
 * A message from an agent's talks with `person`.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Recollection".
 */
export interface Recollection {
  person: string;
  hit: Hit;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Page_StoredSummary_".
 */
export interface PageStoredSummary {
  items: StoredSummary[];
  next: string | null;
}
/**
 * The summary of a conversation, or with none, of the person. `lags` when later messages are not in it yet.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "StoredSummary".
 */
export interface StoredSummary {
  conversation: string | null;
  text: string;
  lags: boolean;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Page_UsersConversation_".
 */
export interface PageUsersConversation {
  items: UsersConversation[];
  next: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "UsersConversation".
 */
export interface UsersConversation {
  id: string;
  messages: number;
  first_at: string | null;
  last_at: string | null;
  last_sequence: number;
  expires_at: string | null;
  tags: {
    [k: string]: {
      [k: string]: number;
    };
  };
  undated: number;
  user: string;
  preview: string;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Page_Utterance_".
 */
export interface PageUtterance {
  items: Utterance[];
  next: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Utterance".
 */
export interface Utterance {
  speaker: string;
  text: string;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Page_str_".
 */
export interface PageStr {
  items: string[];
  next: string | null;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Predicted".
 */
export interface Predicted {
  text: string;
  question: string;
  chatId: string;
  chatMessageId: string;
  isStreamValid: boolean;
  sessionId: string;
  memoryType: string;
  notes: string[] | null;
}
/**
 * What `prune` removed, or in a dry run would remove.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "PruneReport".
 */
export interface PruneReport {
  users: number;
  messages: number;
  conversations: number;
  merged_facts: number;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Pruning".
 */
export interface Pruning {
  /**
   * In place of the namespace's stored rule.
   */
  retention: RetentionRule | null;
  dry_run: boolean;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "RetentionRule".
 */
export interface RetentionRule {
  /**
   * Seconds.
   */
  max_age: number | null;
  max_messages: number | null;
  keep_facts: boolean;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Search".
 */
export interface Search {
  query: string;
  k: number;
  now: string | null;
  conversation: string | null;
  role: string | null;
  speaker: string | null;
  since: string | null;
  until: string | null;
  metadata: {
    [k: string]: unknown;
  } | null;
  tags: {
    [k: string]: string;
  } | null;
  min_score: number | null;
}
/**
 * Whether facts are kept, whether a context draws on the user's other conversations, and their time zone.
 *
 * With no `timezone`, it is that of their latest message.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Settings".
 */
export interface Settings {
  facts: boolean;
  recall: boolean;
  timezone: string | null;
}
/**
 * Days are the speakers' own. With `approximate`, some long conversations are counted whole on their last day.
 *
 * `undated` counts the messages that have no time. They are on no day, and only in a period that has no bounds.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Statistics".
 */
export interface Statistics {
  users: number;
  conversations: number;
  messages: number;
  undated: number;
  volume: Day[];
  approximate: boolean;
  tags: {
    [k: string]: {
      [k: string]: number;
    };
  };
  usage: Usage;
  top_users: TopUser[];
}
/**
 * The LLM calls made for one user. Tokens are estimated where the model reported none.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Usage".
 */
export interface Usage {
  calls: number;
  prompt_tokens: number;
  completion_tokens: number;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "TopUser".
 */
export interface TopUser {
  user: string;
  messages: number;
  tokens: number;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Status".
 */
export interface Status {
  status: string;
}
/**
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "Switches".
 */
export interface Switches {
  facts: boolean | null;
  recall: boolean | null;
  /**
   * Such as Europe/Berlin, or "auto" for that of the latest message.
   */
  timezone: string | null;
}
/**
 * What `process_pending` did. All has caught up when there are no `failures`.
 *
 * This interface was referenced by `Shapes`'s JSON-Schema
 * via the `definition` "WorkReport".
 */
export interface WorkReport {
  embedded: number;
  jobs: number;
  failures: Failure[];
}
