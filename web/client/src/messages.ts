// From the AI SDK's messages to those that Erstwhile stores, which have OpenAI's shape.
import type { TurnMessage } from "../api.js";

/** The fields that matter here, of any part of a prompt or a reply in AI SDK 6 and 7. */
export interface Part {
  type: string;
  text?: string;
  data?: unknown;
  url?: string;
  mediaType?: string;
  filename?: string;
  toolCallId?: string;
  toolName?: string;
  input?: unknown;
  output?: { type: string; value?: unknown; reason?: string };
  result?: unknown;
  preliminary?: boolean;
  providerExecuted?: boolean;
}

export interface SdkMessage {
  role: string;
  content: string | Part[];
}

type Stored = Record<string, unknown>;

const AUDIO_FORMATS: Record<string, string> = { "audio/wav": "wav", "audio/mpeg": "mp3", "audio/mp3": "mp3" };

export const partsOf = ({ content }: SdkMessage): Part[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : content;

/** A tool's result is a message of its own, also where the provider ran the tool in the middle of its reply. */
export function stored(message: SdkMessage, { attachments }: { attachments: boolean }): TurnMessage[] {
  const role = message.role === "user" ? "user" : "assistant";
  const messages: TurnMessage[] = [];
  let said: Part[] = [];
  const content = (parts: Part[]) => contentOf(parts, attachments);
  const flush = () => {
    const calls = said.filter((part) => part.type === "tool-call").map(toolCall);
    const fields: TurnMessage = { role, content: content(said), ...(calls.length > 0 && { tool_calls: calls }) };
    if (fields.content?.length || calls.length || role === "user") messages.push(fields);
    said = [];
  };
  for (const part of partsOf(message)) {
    if (part.type !== "tool-result") said.push(part);
    else if (!part.preliminary) {
      flush();
      messages.push({ role: "tool", tool_call_id: part.toolCallId, content: content(resultParts(part)) });
    }
  }
  flush();
  return messages;
}

const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value ?? null));

function toolCall({ toolCallId, toolName, input }: Part): Stored {
  return { id: toolCallId, type: "function", function: { name: toolName, arguments: asText(input ?? {}) } };
}

function resultParts({ output, result }: Part): Part[] {
  if (output?.type === "content") return output.value as Part[];
  const denied = output?.type === "execution-denied" && (output.reason ?? "The call was not approved.");
  return [{ type: "text", text: denied || asText(output ? output.value : result) }];
}

function contentOf(parts: Part[], attachments: boolean): string | Stored[] {
  const text = parts.flatMap((part) => (part.type === "text" && part.text) || []).join("\n");
  const files = attachments ? parts.filter((part) => /^(file|image)/.test(part.type)).map(attachment) : [];
  return files.length ? [...(text ? [{ type: "text", text }] : []), ...files] : text;
}

function attachment(part: Part): Stored {
  const { mediaType = "application/octet-stream", filename } = part;
  const source = sourceOf(part.data ?? (part.url ? new URL(part.url) : (part as { fileId?: unknown })));
  if ("id" in source) return { type: "file", file: { file_id: source.id, filename } };
  const format = AUDIO_FORMATS[mediaType];
  if (format && "base64" in source) return { type: "input_audio", input_audio: { data: source.base64, format } };
  const url = "url" in source ? source.url : `data:${mediaType};base64,${source.base64}`;
  if (mediaType.startsWith("image") || part.type.startsWith("image")) return { type: "image_url", image_url: { url } };
  return { type: "file", file: { [url.startsWith("data:") ? "file_data" : "file_url"]: url, filename } };
}

/** AI SDK 6 gives bytes, base64 or a URL, and 7 puts them in an object. */
function sourceOf(data: unknown): { base64: string } | { url: string } | { id: unknown } {
  if (typeof data === "string") return { base64: data };
  if (data instanceof Uint8Array) return { base64: base64(data) };
  if (data instanceof URL) return { url: data.href };
  const { data: inner, url, text, reference, fileId } = data as Record<string, unknown>;
  if (typeof text === "string") return sourceOf(new TextEncoder().encode(text));
  if ((inner ?? url) !== undefined) return sourceOf(inner ?? url);
  return { id: typeof fileId === "string" ? fileId : Object.values(reference ?? fileId ?? {})[0] };
}

function base64(bytes: Uint8Array): string {
  let binary = "";
  for (let start = 0; start < bytes.length; start += 8192) {
    binary += String.fromCharCode(...bytes.subarray(start, start + 8192));
  }
  return btoa(binary);
}
