import type { Fact } from "../api/types";
import { capitalised, day, month, words } from "../lib/format";
import { href } from "../lib/route";
import type { Owner } from "../shell/session";

const AS_NOUN = /^(name|age|birthday|diet|dwelling|marital_status|has_(?!no$).*|favou?rite_.*)$/;

export const relationName = (relation: string) => words(relation.replace(/^has_(?!no$)/, ""));

/** What a fact gives a value for, as in "Lives in" or "Maja works at". */
export function topic({ subject, relation }: Fact): string {
  const name = relationName(relation ?? "");
  if (subject === "user") return capitalised(name);
  return capitalised(`${subject}${AS_NOUN.test(relation ?? "") ? "’s" : ""} ${name}`);
}

/** Whether its relation and value can stand for it. Those of an instruction tell too little. */
export const hasParts = (fact: Fact) => !!(fact.relation && fact.value) && fact.category !== "instructions";

export function headline(fact: Fact): string {
  if (!hasParts(fact)) return fact.text;
  return `${topic(fact)}${AS_NOUN.test(fact.relation!) ? ":" : ""} ${fact.value}`;
}

/** When it began, no more exactly than it was told. */
function start({ valid_at, when }: Fact): string {
  if (!valid_at) return "";
  if (when?.precision === "year") return valid_at.slice(0, 4);
  return when?.precision === "month" || when?.precision === "season" ? month(valid_at) : day(valid_at);
}

export function period(fact: Fact): string {
  const from = start(fact);
  if (fact.status === "planned") return from ? `Planned for ${from}` : "Planned";
  if (fact.status === "expected") return `Was planned for ${from}, not confirmed`;
  const until = fact.invalid_at && day(fact.invalid_at);
  if (until) return from && from !== until ? `${from} – ${until}` : `Until ${until}`;
  if (fact.status === "ended") return "No longer true";
  return !from ? "Date unknown" : fact.category === "events" ? from : `Since ${from}`;
}

export const keptSources = (fact: Fact) => fact.sources.filter((id) => !fact.expired_sources.includes(id));

export function sourceLink(person: Owner, fact: Fact, message = keptSources(fact)[0]): string | undefined {
  return message && href("conversations", { ...person, message });
}

export const memoryLink = (owner: Owner, tab?: string) => href(owner.space ? "spaces" : "memory", { ...owner, tab });
