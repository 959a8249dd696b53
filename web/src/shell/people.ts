/** Who was last chosen in each flow or namespace, and the made-up people that examples are told by. */
import { randomId } from "../lib/ids";
import { stored } from "../lib/storage";
import type { Scope } from "./session";

const chosen = stored("localStorage", "erstwhile.people");
const keyOf = ({ flow, visitors, namespace }: Scope) => JSON.stringify([flow, visitors, namespace]);

function all(): Record<string, string> {
  try {
    return { ...JSON.parse(chosen.get() ?? "{}") };
  } catch {
    return {};
  }
}

export const lastChosen = (scope: Scope): string | undefined => all()[keyOf(scope)];

export function rememberChoice(scope: Scope, user: string): void {
  if (!isSample(user)) chosen.set(JSON.stringify({ ...all(), [keyOf(scope)]: user }));
}

/** In every flow, since an erasure also reaches the namespaces below its own. */
export function forgetChoice(user: string): void {
  chosen.set(JSON.stringify(Object.fromEntries(Object.entries(all()).filter(([, id]) => id !== user))));
}

export const forgetChoices = () => chosen.set(null);

export const newSample = () => `sample-${randomId().slice(0, 8)}`;
export const isSample = (user: string) => /^sample-[0-9a-f]{8}$/.test(user);
