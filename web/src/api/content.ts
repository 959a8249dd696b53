import type { Message } from "./types";

/** A message's words. Attachments are named, never loaded. */
export function textOf(content: Message["content"]): string {
  if (!Array.isArray(content)) return content ?? "";
  return content
    .map((part) => (typeof part.text === "string" ? part.text : `[${part.type ?? "attachment"}]`))
    .join("\n");
}

export function senderOf(message: Pick<Message, "speaker" | "role">, user: string): string {
  return (
    message.speaker ?? { user, assistant: "Assistant", system: "System", tool: "Tool" }[message.role] ?? message.role
  );
}
