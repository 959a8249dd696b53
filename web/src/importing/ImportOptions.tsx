import { useState, type ReactNode } from "react";
import type { ImportReport } from "../api/types";
import { PersonPicker } from "../shell/PersonPicker";
import { useSession, type Scope } from "../shell/session";
import { Check, Field } from "../ui/Field";

export interface Choices {
  user: string;
  /** For Flowise's history: each session becomes a person. */
  bySession: boolean;
  restoreErased: boolean;
  /** First take out what earlier imports of the file brought. */
  redo: boolean;
  sourceFlow: string;
  options: Record<string, string>;
  columns: Record<string, string>;
}

type Values = [value: string, text: string][];

const ENCODINGS = "utf-8 utf-16 cp1252 cp1250 cp1254 cp1257 cp1251 shift_jis gb18030 big5 euc-kr".split(" ");
const COLUMNS = {
  content: "Column of messages",
  speaker: "Column of speakers",
  at: "Column of times",
  conversation: "Column of conversations",
};
const ORDERS: Values = [
  ["true", "Day first"],
  ["false", "Month first"],
];
const named = (values: string[]): Values => values.map((value) => [value, value]);
const ZONES = named(Intl.supportedValuesOf("timeZone"));

interface Props {
  scope: Scope;
  report: ImportReport | undefined;
  failed: boolean;
  choices: Choices;
  onChange: (changes: Partial<Choices>) => void;
}

/** Every option is always there, and none is taken away while it is typed in. */
export function ImportOptions({ scope, report, failed, choices, onChange }: Props) {
  const { me } = useSession();
  const { options, columns } = choices;
  const open = { ...report?.assumed, ...options, ...(Object.keys(columns).length > 0 && { columns }) };
  const needs = (...names: string[]) => failed || names.some((name) => name in open);

  const choose = (name: string, label: string, unset: string, values: Values) => (
    <Field label={label}>
      <select
        className="input"
        value={options[name] ?? ""}
        onChange={(event) => onChange({ options: { ...options, [name]: event.target.value } })}
      >
        <option value="">{unset}</option>
        {values.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
  const type = (label: string, value: string, set: (value: string) => void) => (
    <Field key={label} label={label}>
      <input className="input" autoCapitalize="off" value={value} onChange={(event) => set(event.target.value)} />
    </Field>
  );

  const speakers = [...new Set([...(report?.speakers ?? []), ...(options.me ? [options.me] : [])])];
  return (
    <>
      {!me.user && (choices.bySession || report?.formats.some((format) => format.startsWith("flowise"))) && (
        <Check
          label="Make each session a person of its own"
          hint="As in Flowise, so that callers find their history under the same session id."
          checked={choices.bySession}
          onChange={(bySession) => onChange({ bySession })}
        />
      )}
      {(choices.restoreErased || !!report?.erased_users.length) && (
        <Check
          label="Bring back people who were erased"
          hint="They may have asked to be forgotten. Unless you tick this, nothing of theirs is imported."
          checked={choices.restoreErased}
          onChange={(restoreErased) => onChange({ restoreErased })}
        />
      )}
      {choices.bySession ? (
        type("Only this Flowise flow, by its id", choices.sourceFlow, (sourceFlow) => onChange({ sourceFlow }))
      ) : (
        <>
          <div className="field-grid">
            <div className="field">
              <span className="label">Import into the memory of</span>
              <PersonPicker scope={scope} value={choices.user} onChange={(user) => onChange({ user })} />
            </div>
            {speakers.length > 0 && choose("me", "Which speaker is that person?", "None of them", named(speakers))}
          </div>
          {(choices.redo || !!(report?.existing || report?.changed)) && (
            <Check
              label="Redo the earlier import of this file"
              hint="Its messages are taken out and read again, with the options here. What was erased stays erased."
              checked={choices.redo}
              onChange={(redo) => onChange({ redo })}
            />
          )}
          <Folded title="How the file is read" needed={needs("timezone", "day_first", "encoding")}>
            {choose("timezone", "Time zone", "The file’s, or UTC", ZONES)}
            {choose("day_first", "Order of dates", "As guessed", ORDERS)}
            {choose("encoding", "Encoding", "As guessed", named(ENCODINGS))}
          </Folded>
          <Folded title="Name the columns of a table" needed={needs("columns")}>
            {Object.entries(COLUMNS).map(([name, label]) =>
              type(label, columns[name] ?? "", (header) => onChange({ columns: { ...columns, [name]: header } })),
            )}
          </Folded>
        </>
      )}
    </>
  );
}

/** It unfolds once it is `needed`, and never folds by itself. */
function Folded({ title, needed, children }: { title: string; needed: boolean; children: ReactNode }) {
  const [wasNeeded, setWasNeeded] = useState(false);
  if (needed && !wasNeeded) setWasNeeded(true);
  return (
    <details open={wasNeeded}>
      <summary className="muted">{title}</summary>
      <div className="field-grid">{children}</div>
    </details>
  );
}
