import type { Key } from "../api/types";

/** What the audit record says in place of a stored key's id. */
const UNSTORED_KEYS: Record<string, string> = { "admin-key": "The server’s own key", "no-key": "No key" };

export const keyName = (id: string, name?: string | null) => name ?? UNSTORED_KEYS[id] ?? `Key ${id}`;

export function reach({ scope, namespace, user }: Pick<Key, "namespace" | "user"> & { scope: Key["scope"] | null }) {
  if (scope === "admin") return "Admin";
  return scope === "user" ? `${user ?? "An erased person"} in ${namespace}` : `Everyone in ${namespace}`;
}

export function standing({ revoked_at, expires_at }: Key) {
  return revoked_at ? "revoked" : expires_at && Date.parse(expires_at) <= Date.now() ? "expired" : "valid";
}
