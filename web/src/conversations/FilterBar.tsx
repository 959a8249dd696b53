import { ListFilter } from "lucide-react";
import { useEffect, useState } from "react";
import { useGet } from "../api/cache";
import type { PageStr, Statistics } from "../api/types";
import { capitalised } from "../lib/format";
import { useDebounced } from "../lib/hooks";
import { amend, href, useRoute } from "../lib/route";
import { PersonPicker } from "../shell/PersonPicker";
import type { Owner } from "../shell/session";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { SearchBox } from "../ui/SearchBox";
import { FILTER_NAMES, TAG_NAMES } from "./filters";

const FIXED_TAGS = {
  topic: [],
  sentiment: ["positive", "neutral", "negative"],
  type: ["casual", "formal", "business"],
};
export const clearFilters = (...others: string[]) =>
  amend(Object.fromEntries([...FILTER_NAMES, ...others].map((name) => [name, undefined])));

export function FilterBar({ scope }: { scope: Owner }) {
  const { params } = useRoute();
  const active = FILTER_NAMES.filter((name) => params[name]).length;
  const [open, setOpen] = useState(active > 0);
  return (
    <div className="filters stack tight">
      <AddressSearch value={params.q ?? ""} />
      <div className="row">
        <div className="grow">
          {scope.space ? (
            <p className="clip muted">
              In the space <a href={href("spaces", scope)}>{scope.space}</a>
            </p>
          ) : (
            <PersonPicker
              scope={scope}
              everyone="Everyone"
              value={params.user ?? ""}
              onChange={(user) => amend({ user, of: undefined, conversation: undefined, message: undefined })}
            />
          )}
        </div>
        <Button icon={ListFilter} aria-expanded={open} onClick={() => setOpen(!open)}>
          Filters {active > 0 && <span className="badge good">{active}</span>}
        </Button>
      </div>
      {open && <Filters scope={scope} active={active > 0} />}
    </div>
  );
}

function AddressSearch({ value }: { value: string }) {
  const [typed, setTyped] = useState(value);
  const settled = useDebounced(typed, 300);
  useEffect(() => amend({ q: settled }), [settled]);
  useEffect(() => {
    if (value !== settled) setTyped(value);
  }, [value]);
  return <SearchBox label="Search" placeholder="Search messages, titles and ids" value={typed} onChange={setTyped} />;
}

function Filters({ scope, active }: { scope: Owner; active: boolean }) {
  const { params } = useRoute();
  const whose = scope.space ? scope : { ...scope, user: params.user };
  // An application can have topics of its own, so these are the ones in use.
  const topics = useGet<Statistics>("stats", whose).data?.tags.topic ?? {};
  const speakers = useGet<PageStr>("speakers", whose).data?.items ?? [];
  const choices = {
    ...FIXED_TAGS,
    topic: Object.keys(topics).toSorted(),
    role: ["user", "assistant", "tool", "system"],
  };
  return (
    <div className="filter-fields">
      {(["from", "to"] as const).map((name) => (
        <Field key={name} label={capitalised(name)}>
          <input
            className="input"
            type="date"
            value={params[name] ?? ""}
            onChange={(event) => amend({ [name]: event.target.value })}
          />
        </Field>
      ))}
      <Field label="Speaker">
        <input
          className="input"
          list="speakers"
          placeholder="Anyone"
          autoComplete="off"
          value={params.speaker ?? ""}
          onChange={(event) => amend({ speaker: event.target.value })}
        />
      </Field>
      <datalist id="speakers">
        {speakers.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      {(["role", ...TAG_NAMES] as const).map((name) => (
        <Field key={name} label={capitalised(name)}>
          <select
            className="input"
            value={params[name] ?? ""}
            onChange={(event) => amend({ [name]: event.target.value })}
          >
            {[...new Set(["", ...choices[name], params[name] ?? ""])].map((value) => (
              <option key={value} value={value}>
                {capitalised(value || "any")}
              </option>
            ))}
          </select>
        </Field>
      ))}
      <Button tone="quiet" disabled={!active} onClick={() => clearFilters()}>
        Clear filters
      </Button>
    </div>
  );
}
