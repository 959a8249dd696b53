import { ChartColumn } from "lucide-react";
import type { ReactNode } from "react";
import { useGet } from "../api/cache";
import type { Statistics } from "../api/types";
import { periodOf } from "../conversations/filters";
import { DAY, capitalised, counted, isoDay, ownDay } from "../lib/format";
import { amend, href, useRoute, type Params } from "../lib/route";
import { PersonPicker } from "../shell/PersonPicker";
import { useScope } from "../shell/session";
import { Figures } from "../ui/Figures";
import { Empty, Loaded } from "../ui/States";
import { bucketed } from "./buckets";
import { Bars, Columns } from "./charts";
import "./insights.css";

const PERIODS = { "": "All time", 7: "Last 7 days", 30: "Last 30 days", 90: "Last 90 days", 365: "Last 12 months" };
const MOST_BARS = 10;

const undatedNote = ({ undated }: Statistics) =>
  undated ? `Left out for lack of a date: ${counted(undated, "message")}.` : "";

export function InsightsPage() {
  const scope = useScope();
  const { user, days = "" } = useRoute().params;
  const today = ownDay();
  const from = days && Object.hasOwn(PERIODS, days) ? isoDay(today - (Number(days) - 1) * DAY) : undefined;
  // The end of the reader's day as a moment, so that what was just said counts whatever clock it was said on.
  const until = from && new Date(new Date().setHours(24, 0, 0, 0)).toISOString();
  const stats = useGet<Statistics>("stats", { ...scope, user, since: periodOf({ from }).since, until });
  return (
    <div className="page">
      <div className="page-header">
        <div>
          <h1>Insights</h1>
          <p className="muted">How much is said, about what, and what it costs.</p>
        </div>
        <div className="row">
          <PersonPicker scope={scope} everyone="Everyone" value={user ?? ""} onChange={(user) => amend({ user })} />
          <select
            className="input period"
            aria-label="Period"
            value={days}
            onChange={(event) => amend({ days: event.target.value })}
          >
            {Object.entries(PERIODS).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </div>
      </div>
      <Loaded query={stats}>
        {(stats) =>
          stats.messages ? (
            <Charts stats={stats} filters={{ ...scope, user, from, to: from && isoDay(today) }} />
          ) : (
            <Empty icon={ChartColumn} title="Nothing to chart">
              There are no messages for this choice of flow, person and period. {undatedNote(stats)}
            </Empty>
          )
        }
      </Loaded>
    </div>
  );
}

function Charts({ stats, filters }: { stats: Statistics; filters: Params }) {
  const { unit, buckets } = bucketed(stats.volume);
  const { calls, prompt_tokens, completion_tokens } = stats.usage;
  const bar = (tag: string, name: string, tone?: string) => ({
    label: capitalised(name),
    value: stats.tags[tag]?.[name] ?? 0,
    link: href("conversations", { ...filters, [tag]: name }),
    tone,
  });
  const topics = Object.keys(stats.tags.topic ?? {})
    .filter((name) => name !== "other")
    .map((name) => bar("topic", name));
  const people = (measure: "messages" | "tokens") =>
    stats.top_users
      .filter((row) => row[measure])
      .map((row) => ({
        label: row.user,
        value: row[measure],
        link: href("conversations", { ...filters, user: row.user }),
      }));
  const most = <T extends { value: number }>(bars: T[]) =>
    bars.toSorted((a, b) => b.value - a.value).slice(0, MOST_BARS);
  return (
    <div className="insights">
      <div className="card padded whole">
        <Figures
          values={{
            People: stats.users,
            Conversations: stats.conversations,
            Messages: stats.messages,
            "LLM tokens": prompt_tokens + completion_tokens,
          }}
        />
      </div>
      <Card
        title="Volume"
        hint={`Messages per ${unit}${stats.approximate ? ", estimated for long conversations" : ""}`}
        whole
      >
        {stats.volume.length ? <Columns buckets={buckets} /> : <p className="muted">No message has a date.</p>}
        {stats.volume.length > 0 && stats.undated > 0 && <p className="hint">{undatedNote(stats)}</p>}
      </Card>
      <Card title="Topics" hint="Messages that have one">
        {topics.length ? <Bars bars={most(topics)} /> : <p className="muted">No message has a topic.</p>}
      </Card>
      <div className="stack">
        <Card title="Sentiment" hint="Messages">
          <Bars
            bars={[
              bar("sentiment", "positive"),
              bar("sentiment", "neutral", "plain"),
              bar("sentiment", "negative", "bad"),
            ]}
          />
        </Card>
        <Card title="LLM usage" hint="Tokens, over all time">
          {calls ? (
            <>
              <Figures values={{ Calls: calls }} />
              <Bars
                bars={[
                  { label: "Prompts", value: prompt_tokens },
                  { label: "Replies", value: completion_tokens },
                ]}
              />
            </>
          ) : (
            <p className="muted">No LLM has been called. Facts, search and tags need none.</p>
          )}
        </Card>
      </div>
      {stats.users > 1 && (
        <Card title="Most active" hint="Messages">
          <Bars bars={most(people("messages"))} />
        </Card>
      )}
      {stats.users > 1 && calls > 0 && (
        <Card title="Their LLM usage" hint="Tokens">
          <Bars bars={most(people("tokens"))} />
        </Card>
      )}
    </div>
  );
}

function Card({ title, hint, whole, children }: { title: string; hint: string; whole?: boolean; children: ReactNode }) {
  return (
    <section className={`card padded stack ${whole ? "whole" : ""}`} aria-label={title}>
      <div className="row">
        <h2 className="nowrap">{title}</h2>
        <p className="hint">{hint}</p>
      </div>
      {children}
    </section>
  );
}
