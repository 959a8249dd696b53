import type { Fact } from "../api/types";
import { clock, day } from "../lib/format";

/** With no `at`, it is now. */
interface Moment {
  at?: string;
  label: string;
}

/** Times are kept to the microsecond, which a Date is not. */
const micros = (iso: string) => Date.parse(iso) * 1000 + Number(/\.\d{3}(\d{3})/.exec(iso)?.[1] ?? 0);

/** The stops of a slider: before anything was known, each time that something began or ended, and now. */
export function momentsOf(facts: Fact[], now: number): Moment[] {
  const named = facts.flatMap((fact) => [fact.valid_at, fact.invalid_at]).filter((time) => time !== null);
  const times = [...new Map(named.map((time) => [micros(time), time]))].toSorted(([a], [b]) => a - b);
  const byDay = Map.groupBy(times, ([, at]) => day(at));
  const moment = ([, at]: [number, string]) => ({
    at,
    label: byDay.get(day(at))!.length > 1 ? `${day(at)}, ${clock(at)}` : day(at),
  });
  const before = times.slice(0, 1).map(([time, at]) => ({
    at: new Date(time / 1000 - 1).toISOString(),
    label: `Before ${moment([time, at]).label}`,
  }));
  const past = times.filter(([time]) => time <= now * 1000);
  return [...before, ...past.map(moment), { label: "Now" }, ...times.slice(past.length).map(moment)];
}
