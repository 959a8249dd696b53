import type { Fact } from "../api/types";
import { DAY, day, isoDay, month, shortened } from "../lib/format";
import { headline, topic } from "./wording";

const CHARACTER = 7;
const DOT = 14;

interface Mark {
  fact: Fact;
  label: string;
  left: number;
  width: number;
  lane: number;
  labelAt: "inside" | "after" | "before";
}

export const isDated = (fact: Fact) => !!(fact.valid_at ?? fact.invalid_at);
const datesOf = (facts: Fact[]) =>
  facts.flatMap((fact) => [fact.valid_at, fact.invalid_at]).flatMap((time) => (time ? [Date.parse(time)] : []));

/** Rows of bars, one row for each subject and relation, with a further lane wherever bars would overlap. */
export function layOutTimeline(facts: Fact[], width: number, now: number) {
  const times = [now, ...datesOf(facts)];
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const span = Math.max(last - first, DAY);
  const [from, to] = [first - span * 0.02, last + span * 0.12];
  const x = (time: number) => ((time - from) / (to - from)) * width;

  const groups = Map.groupBy(facts, (fact) =>
    fact.category === "events" ? "Events" : fact.relation ? topic(fact) : "Also said",
  );
  const changes = (group: Fact[]) => group.filter((fact) => fact.status === "ended").length;
  const rows = [...groups]
    .toSorted(([, a], [, b]) => changes(b) - changes(a))
    .map(([name, group]) => ({ name, ...packed(group.map((fact) => mark(fact, x, now, width))) }));
  return { rows, today: x(now), ticks: ticks(from, to, width).map(({ time, label }) => ({ left: x(time), label })) };
}

function mark(fact: Fact, x: (time: number) => number, now: number, whole: number): Mark {
  const left = fact.valid_at ? x(Date.parse(fact.valid_at)) : 0;
  const end = fact.invalid_at ? x(Date.parse(fact.invalid_at)) : fact.status === "planned" ? whole : x(now);
  const width = fact.category === "events" ? DOT : Math.max(DOT, end - left - 2);
  const label = shortened(fact.category === "events" ? headline(fact) : (fact.value ?? fact.text), 40);
  const needed = label.length * CHARACTER + 16;
  const after = whole - left - width;
  const labelAt =
    needed <= width || width >= Math.max(left, after) ? "inside" : needed <= after || after > left ? "after" : "before";
  return { fact, label, left, width, lane: 0, labelAt };
}

function packed(marks: Mark[]): { marks: Mark[]; lanes: number } {
  const room = (mark: Mark, side: Mark["labelAt"]) => (mark.labelAt === side ? mark.label.length * CHARACTER + 16 : 0);
  const ends: number[] = [];
  const placed = marks
    .toSorted((a, b) => a.left - b.left)
    .map((mark) => {
      const free = ends.findIndex((end) => end <= mark.left - room(mark, "before"));
      const lane = free < 0 ? ends.length : free;
      ends[lane] = mark.left + mark.width + room(mark, "after");
      return { ...mark, lane };
    });
  return { marks: placed, lanes: ends.length };
}

function ticks(from: number, to: number, width: number): { time: number; label: string }[] {
  const most = Math.max(2, Math.floor(width / 90));
  const days = (to - from) / DAY;
  const found = [];
  if (days < 75) {
    for (let time = Math.ceil(from / DAY) * DAY; time < to; time += Math.ceil(days / most) * DAY)
      found.push({ time, label: day(isoDay(time)) });
    return found;
  }
  const needed = days / 30 / most;
  const step = [1, 2, 3, 6].find((months) => months >= needed) ?? 12 * Math.ceil(needed / 12);
  const date = new Date(from);
  date.setUTCHours(0, 0, 0, 0);
  date.setUTCMonth(0, 1);
  for (; +date < to; date.setUTCMonth(date.getUTCMonth() + step)) {
    if (+date >= from)
      found.push({ time: +date, label: step < 12 ? month(isoDay(+date)) : String(date.getUTCFullYear()) });
  }
  return found;
}
