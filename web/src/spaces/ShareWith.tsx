import { Lock, UsersRound } from "lucide-react";
import { useGet } from "../api/cache";
import type { PageStr } from "../api/types";
import { amend } from "../lib/route";
import type { Person } from "../shell/session";

/** Beside the message box of a person who is in a space: where their words go. */
export function ShareWith({ person, space }: { person: Person; space: string | undefined }) {
  const joined = useGet<PageStr>("spaces", person).data?.items ?? [];
  const names = [...new Set([...joined, ...(space ? [space] : [])])];
  if (!names.length) return null;
  return (
    <div className={`row share ${space ? "on" : ""}`}>
      {space ? <UsersRound /> : <Lock />}
      <select
        className="input"
        aria-label="Share with"
        value={space ?? ""}
        onChange={(event) => amend({ space: event.target.value })}
      >
        <option value="">Keep it private</option>
        {names.map((name) => (
          <option key={name} value={name}>
            Share with {name}
          </option>
        ))}
      </select>
      {space && <span className="hint">Its members can read what you write. Replies stay private.</span>}
    </div>
  );
}
