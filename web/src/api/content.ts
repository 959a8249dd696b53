import type { Owner } from "../shell/session";
import type { Message } from "./types";

/** A message's words. Attachments are named, never loaded. */
export function textOf(content: Message["content"]): string {
  if (!Array.isArray(content)) return content ?? "";
  return content
    .map((part) => (typeof part.text === "string" ? part.text : `[${part.type ?? "attachment"}]`))
    .join("\n");
}

const BY_ROLE: Record<string, string> = { assistant: "Assistant", system: "System", tool: "Tool" };

/** In a space, a member can name any speaker, so the member is named too. */
export function senderOf(
  { speaker, author, role }: Pick<Message, "speaker" | "author" | "role">,
  owner: Owner,
): string {
  const name =
    speaker ?? (role === "user" ? (author ?? (owner.space ? "The application" : owner.user)) : BY_ROLE[role]) ?? role;
  return author && author !== name ? `${name} (from ${author})` : name;
}
