/** Who was last chosen in each flow or namespace, and the made-up people that examples are told by. */
import { randomId } from "../lib/ids";
import { stored } from "../lib/storage";
import { watched } from "../lib/watched";
import type { Scope } from "./session";

type Choices = Record<string, string>;

const saved = stored("localStorage", "erstwhile.people");
const keyOf = ({ flow, visitors, namespace }: Scope) => JSON.stringify([flow, visitors, namespace]);

function read(): Choices {
  try {
    return { ...JSON.parse(saved.get() ?? "{}") };
  } catch {
    return {};
  }
}

// Read once, so that a choice in another tab never changes who this one is.
const chosen = watched(read());

function change(edit: (choices: Choices) => Choices): void {
  saved.set(JSON.stringify(edit(read())));
  chosen.set(edit(chosen.get()));
}

export const useLastChosen = (scope: Scope) => chosen.use((choices) => choices[keyOf(scope)]);

export function rememberChoice(scope: Scope, user: string): void {
  if (!isSample(user)) change((choices) => ({ ...choices, [keyOf(scope)]: user }));
}

/** In every flow, since an erasure also reaches the namespaces below its own. */
export function forgetChoice(user: string): void {
  change((choices) => Object.fromEntries(Object.entries(choices).filter(([, id]) => id !== user)));
}

export const forgetChoices = () => saved.set(null);

export const newSample = () => `sample-${randomId().slice(0, 8)}`;
export const isSample = (user: string) => /^sample-[0-9a-f]{8}$/.test(user);
