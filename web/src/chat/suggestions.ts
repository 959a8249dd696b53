import type { Fact } from "../api/types";
import { words } from "../lib/format";

const MOST = 6;
const MOST_FOLLOW_UPS = 3;
/** Two of these are stored as facts, so they are offered only to a made-up person. */
export const FOR_A_SAMPLE = ["I live in Ghent and work at a bakery.", "I’ve moved to Lisbon.", "Where do I live?"];
const BY_RELATION = {
  lives_in: "Where do I live?",
  works_at: "Where do I work?",
  allergic_to: "What am I allergic to?",
  diet: "What do I eat?",
  learns: "What am I learning?",
  trains_for: "What am I training for?",
  likes: "What do I like?",
};

/** Questions that these facts can answer. */
export function questionsFor(facts: Fact[]): string[] {
  const own = facts.filter((fact) => fact.subject === "user");
  const [first, second, ...rest] = Object.entries(BY_RELATION)
    .filter(([relation]) => own.some((fact) => fact.relation === relation))
    .map(([, question]) => question);
  const questions = [first, second, aboutARelative(own, facts), aboutOutings(own), ...rest];
  return questions.filter((question) => question !== undefined).slice(0, MOST);
}

/** What to offer after these messages. */
export function followUps(suggestions: string[], said: unknown[]): string[] {
  return suggestions.filter((question) => !said.includes(question)).slice(0, MOST_FOLLOW_UPS);
}

function aboutARelative(own: Fact[], all: Fact[]): string | undefined {
  const tie = own.find(
    ({ relation, value }) =>
      relation?.startsWith("has_") && all.some((fact) => fact.subject === value && fact.relation === "works_at"),
  );
  return tie && `Where does my ${words(tie.relation!.slice("has_".length))} work?`;
}

function aboutOutings(own: Fact[]): string | undefined {
  const kinds = own
    .filter((fact) => fact.relation === "went_to")
    .map((fact) => fact.value?.match(/ ([a-z]+[^\Wshxy])$/)?.[1]);
  const repeated = kinds.find((kind, index) => kind && kinds.indexOf(kind) < index);
  return repeated && `Which ${repeated}s have I been to?`;
}
