import { useGet } from "../api/cache";
import type { PageFact } from "../api/types";
import type { Owner } from "../shell/session";

export const MOST_FACTS = 1000;

/** A person's most important facts, the ended and planned ones too. */
export const useFacts = (person: Owner) => useGet<PageFact>("facts", { ...person, history: true, limit: MOST_FACTS });
