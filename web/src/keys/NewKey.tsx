import { useState } from "react";
import { cache } from "../api/cache";
import { apiKey, call } from "../api/http";
import type { Key, KeyWithSecret } from "../api/types";
import { DAY, ownTime } from "../lib/format";
import { useSession } from "../shell/session";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { Dialog, FormDialog } from "../ui/Dialog";
import { Check, Field } from "../ui/Field";
import { Notice } from "../ui/States";

const SCOPES = { namespace: "Everyone in a namespace", user: "One person", admin: "Everything, as an admin" };
const LIFETIMES = { "1 day": 1, "30 days": 30, "90 days": 90, "1 year": 365 };

export function NewKey({ onClose }: { onClose: () => void }) {
  const [secret, setSecret] = useState<string | null>(null);
  if (secret)
    return (
      <Dialog title="Copy the key now" onClose={onClose}>
        <p className="muted">The server keeps only a hash of it, so it is never shown again.</p>
        <Code label="The key">{secret}</Code>
        <div className="actions">
          <Button tone="primary" onClick={onClose}>
            Done
          </Button>
        </div>
      </Dialog>
    );
  return <KeyForm onMade={setSecret} onCancel={onClose} />;
}

function KeyForm({ onMade, onCancel }: { onMade: (secret: string) => void; onCancel: () => void }) {
  const { me, flows } = useSession();
  // Any key locks the server, so a first one that reached less would lock its owner out.
  const isFirst = !me.keys_required;
  const [name, setName] = useState("");
  const [scope, setScope] = useState<Key["scope"]>(isFirst ? "admin" : "namespace");
  const [namespace, setNamespace] = useState(me.namespace ?? "");
  const [user, setUser] = useState("");
  const [readOnly, setReadOnly] = useState(false);
  const [days, setDays] = useState("");

  async function create() {
    const body = {
      scope,
      name: name.trim() || null,
      namespace: scope === "admin" ? null : namespace,
      user: scope === "user" ? user : null,
      read_only: readOnly,
      ...(days ? { expires_in: Number(days) * 86_400 } : { expires_at: me.expires_at }),
    };
    const { key } = await call<KeyWithSecret>("POST", "keys", { body });
    if (isFirst) apiKey.set(key);
    void cache.invalidateQueries();
    onMade(key);
  }

  const lifetimes = Object.entries(LIFETIMES).filter(
    ([, count]) => !me.expires_at || Date.now() + count * DAY < Date.parse(me.expires_at),
  );
  return (
    <FormDialog title="New key" action="Create" onSubmit={create} staysOpen onClose={onCancel}>
      {isFirst && (
        <Notice tone="warn">
          From the first key on, every request needs one. So this is an admin key, and this tab signs in with it.
        </Notice>
      )}
      <Field label="Name" hint="What it is for.">
        <input className="input" value={name} onChange={(event) => setName(event.target.value)} />
      </Field>
      {!isFirst && (
        <>
          <Field label="It reaches">
            <select className="input" value={scope} onChange={(event) => setScope(event.target.value as Key["scope"])}>
              {Object.entries(SCOPES).map(([value, label]) => (
                <option key={value} value={value}>
                  {label}
                </option>
              ))}
            </select>
          </Field>
          {scope !== "admin" && (
            <Field label="Namespace" hint="It includes those below it. Each flow has one.">
              <input
                className="input"
                list="namespaces"
                required
                value={namespace}
                onChange={(event) => setNamespace(event.target.value)}
              />
            </Field>
          )}
          <datalist id="namespaces">
            {flows.map((flow) => (
              <option key={flow.id} value={flow.namespace} label={flow.name} />
            ))}
          </datalist>
          {scope === "user" && (
            <Field label="The person’s id">
              <input className="input" required value={user} onChange={(event) => setUser(event.target.value)} />
            </Field>
          )}
          <Field label="It expires">
            <select className="input" value={days} onChange={(event) => setDays(event.target.value)}>
              <option value="">{me.expires_at ? `With your own, ${ownTime(me.expires_at)}` : "Never"}</option>
              {lifetimes.map(([label, count]) => (
                <option key={label} value={count}>
                  After {label}
                </option>
              ))}
            </select>
          </Field>
          <Check
            label="Read-only"
            hint="It can read and search, but not chat, write or erase."
            checked={readOnly}
            onChange={setReadOnly}
          />
        </>
      )}
    </FormDialog>
  );
}
