import type { Statistics } from "../api/types";
import { DAY, day, isoDay, month } from "../lib/format";

export interface Bucket {
  label: string;
  value: number;
}

const MONDAY_OFFSET = 3 * DAY;
const UNITS = [
  { name: "day", mostDays: 62, label: (time: number) => day(isoDay(time)) },
  {
    name: "week",
    mostDays: 420,
    label: (time: number) => day(isoDay(time - ((((time + MONDAY_OFFSET) % (7 * DAY)) + 7 * DAY) % (7 * DAY)))),
  },
  { name: "month", mostDays: 2200, label: (time: number) => month(isoDay(time)) },
  { name: "year", mostDays: Infinity, label: (time: number) => isoDay(time).slice(0, 4) },
];

/** Messages by day, week, month or year, whichever gives a readable number of columns. Quiet periods are kept. */
export function bucketed(volume: Statistics["volume"]): { unit: string; buckets: Bucket[] } {
  const days = volume
    .map(({ day, messages }) => ({ time: Date.parse(day), messages }))
    .toSorted((a, b) => a.time - b.time);
  const last = days.at(-1)?.time ?? 0;
  const first = Math.min(days[0]?.time ?? 0, last - 13 * DAY);
  const unit = UNITS.find(({ mostDays }) => (last - first) / DAY <= mostDays)!;
  const totals = new Map<string, number>();
  const step = unit.name === "year" ? 360 * DAY : DAY;
  for (let time = first; time <= last; time += step) totals.set(unit.label(time), 0);
  for (const { time, messages } of days) totals.set(unit.label(time), (totals.get(unit.label(time)) ?? 0) + messages);
  return { unit: unit.name, buckets: [...totals].map(([label, value]) => ({ label, value })) };
}
