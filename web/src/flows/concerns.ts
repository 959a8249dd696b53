/** What the owner should hear before a change reaches the flow's callers. */
import { call } from "../api/http";
import type { Checked, Flow } from "../api/types";
import { counted } from "../lib/format";
import { plainly } from "../lib/plainly";
import { connected, type Draft } from "./draft";

const UNITS = { day: 86_400, hour: 3600, minute: 60, second: 1 };

function duration(seconds: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, size]) => seconds % size === 0)!;
  return counted(seconds / size, unit);
}

function ofTtl(saved: Flow, next: Flow): string[] {
  const [before, after] = [saved, next].map((flow) => Number(flow.memory.options.sessionTTL) || Infinity);
  if (after! < before!)
    return [`The sessions that the flow already has are erased in ${duration(after!)}, unless someone writes in them.`];
  const dropped = before !== Infinity && !("sessionTTL" in next.memory.options);
  return dropped ? ["This memory has no session TTL, so sessions are kept until you erase them."] : [];
}

async function ofConnection(body: Partial<Pick<Flow, "model" | "memory">>, what: string): Promise<string[]> {
  const { findings } = await call<Checked>("POST", "connection-test", { body });
  return findings
    .filter(({ level }) => level === "failure")
    .map(({ detail }) => `${what} failed its test, so chats would fail too. ${plainly(detail)}`);
}

/** `saved` and `next` both come from drafts, so what was not touched compares equal. */
export async function concernsAbout(saved: Flow, next: Flow, draft: Draft): Promise<string[]> {
  const differs = (part: "model" | "memory") => JSON.stringify(saved[part]) !== JSON.stringify(next[part]);
  const failures = await Promise.all([
    differs("model") ? ofConnection({ model: next.model }, "The model") : [],
    differs("memory") && connected(draft, "memory")!.data.kind!.connects
      ? ofConnection({ memory: next.memory }, "The memory")
      : [],
  ]);
  return [...failures.flat(), ...ofTtl(saved, next)];
}
