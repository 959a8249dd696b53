import { useInfiniteQuery } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";
import { useState } from "react";
import { get } from "../api/http";
import type { AuditEntry, Key, PageAuditEntry } from "../api/types";
import { capitalised, number, ownTime, words } from "../lib/format";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { Empty, Loaded } from "../ui/States";
import { keyName } from "./wording";

const EFFECTS = ["erased", "exported", "changed", "added"];

export function AuditRecord({ keys }: { keys: Key[] }) {
  const [filter, setFilter] = useState({ key: "", effect: "" });
  const record = useInfiniteQuery({
    queryKey: ["audit", filter],
    queryFn: ({ pageParam, signal }) => get<PageAuditEntry>("audit", { ...filter, after: pageParam }, signal),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.next,
  });
  const nameOf = (id: string) => keyName(id, keys.find((key) => key.id === id)?.name);
  const choice = (name: keyof typeof filter, label: string, values: string[], text: (value: string) => string) => (
    <Field label={label}>
      <select
        className="input"
        value={filter[name]}
        onChange={(event) => setFilter({ ...filter, [name]: event.target.value })}
      >
        <option value="">Any</option>
        {values.map((value) => (
          <option key={value} value={value}>
            {text(value)}
          </option>
        ))}
      </select>
    </Field>
  );
  return (
    <>
      <div className="field-grid">
        {choice(
          "key",
          "Key",
          keys.map(({ id }) => id),
          nameOf,
        )}
        {choice("effect", "What it did", EFFECTS, capitalised)}
      </div>
      <Loaded query={record}>
        {({ pages }) =>
          pages[0]!.items.length ? (
            <ul className="card rows" aria-label="Audit record">
              {pages
                .flatMap((page) => page.items)
                .map((entry, index) => (
                  <Entry key={index} entry={entry} by={nameOf(entry.key)} />
                ))}
            </ul>
          ) : (
            <Empty icon={ScrollText} title="Nothing is recorded" />
          )
        }
      </Loaded>
      {record.hasNextPage && (
        <Button busy={record.isFetchingNextPage} onClick={() => record.fetchNextPage()}>
          Earlier entries
        </Button>
      )}
    </>
  );
}

function Entry({ entry, by }: { entry: AuditEntry; by: string }) {
  const whose = entry.user ?? (entry.user_digest && "an erased person");
  const counts = Object.entries(entry.counts).map(([name, count]) => `${words(name)}: ${number(count)}`);
  return (
    <li>
      <div className="row wrap">
        <span className={`badge ${entry.effect === "erased" ? "warn" : ""}`}>{entry.effect}</span>
        <strong className="grow">{capitalised(words(entry.action))}</strong>
        {entry.failed && <span className="badge bad">failed</span>}
        <span className="hint nowrap">{ownTime(entry.at)}</span>
      </div>
      <p className="hint">
        {[
          by,
          whose && `for ${whose}`,
          !entry.user_digest && entry.target,
          entry.space && `space ${entry.space}`,
          entry.namespace && `in ${entry.namespace}`,
          ...counts,
        ]
          .filter(Boolean)
          .join(" · ")}
      </p>
    </li>
  );
}
