export const DAY = 86_400_000;

const LOCALE = "en-GB";
const dayFormat = new Intl.DateTimeFormat(LOCALE, { day: "numeric", month: "short", year: "numeric", timeZone: "UTC" });
const monthFormat = new Intl.DateTimeFormat(LOCALE, { month: "short", year: "numeric", timeZone: "UTC" });

// Times are shown as the speaker's clock read, as a context shows them: "moved in March" must not turn into
// 28 February for a reader further west.
const calendarDay = (iso: string) => new Date(`${iso.slice(0, 10)}T00:00:00Z`);

export const day = (iso: string | null) => (iso ? dayFormat.format(calendarDay(iso)) : "Date unknown");
export const month = (iso: string) => monthFormat.format(calendarDay(iso));
export const clock = (iso: string | null) => iso?.slice(11, 16) ?? "";
export const isoDay = (time: number) => new Date(time).toISOString().slice(0, 10);
/** The reader's own day, as the time of its start in UTC. */
export const ownDay = () => Math.floor((Date.now() - new Date().getTimezoneOffset() * 60_000) / DAY) * DAY;
/** An offset and not a zone's name, which the server might not know. */
export function ownOffset(): string {
  const minutes = new Date().getTimezoneOffset();
  return `${minutes > 0 ? "-" : "+"}${new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16)}`;
}
export const number = (value: number) => value.toLocaleString("en-US");
export const counted = (count: number, noun: string, plural = `${noun}s`) =>
  `${number(count)} ${count === 1 ? noun : plural}`;
export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
export const words = (name: string) => name.replaceAll("_", " ");
export const shortened = (text: string, most: number) =>
  text.length > most ? `${[...text.slice(0, most - 1)].join("").trimEnd()}…` : text;

export function dayRange(first: string | null, last: string | null): string {
  return day(first) === day(last) ? day(last) : `${day(first)} – ${day(last)}`;
}

export function fileSize(bytes: number): string {
  return bytes < 1e6 ? `${Math.max(1, Math.round(bytes / 1e3))} KB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

const minuteFormat = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeStyle: "short" });

/** A time that is the server's and no speaker's, on the reader's clock. */
export const ownTime = (iso: string) => minuteFormat.format(new Date(iso));
