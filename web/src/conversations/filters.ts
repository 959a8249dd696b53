import { DAY, isoDay } from "../lib/format";
import type { Params } from "../lib/route";

export const TAG_NAMES = ["topic", "sentiment", "type"] as const;
export const FILTER_NAMES = ["from", "to", "speaker", "role", ...TAG_NAMES] as const;

const isDay = (text?: string): text is string => /^[1-8]\d{3}-\d\d-\d\d$/.test(text ?? "") && !isNaN(Date.parse(text!));

/**
 * The page's days, `from` and `to`, as the API's times. There, `until` is the first moment after the period. Having no
 * offset, they are compared with the speaker's clock, by which messages are shown.
 */
export function periodOf({ from, to }: Params) {
  return {
    since: isDay(from) ? `${from}T00:00:00` : undefined,
    until: isDay(to) ? `${isoDay(Date.parse(to) + DAY)}T00:00:00` : undefined,
  };
}

export function tagsOf(params: Params): Params {
  return Object.fromEntries(TAG_NAMES.filter((name) => params[name]).map((name) => [name, params[name]]));
}

/** What a message must meet, as the lists of conversations and of messages take it. */
export const wantedOf = (params: Params) => ({
  ...periodOf(params),
  ...tagsOf(params),
  speaker: params.speaker,
  role: params.role,
});

export const isFiltered = (params: Params) => Object.values(wantedOf(params)).some(Boolean);
