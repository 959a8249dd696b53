import { Trash2 } from "lucide-react";
import { useState } from "react";
import { erased } from "../api/cache";
import { call } from "../api/http";
import type { Access, Flow } from "../api/types";
import { go } from "../lib/route";
import { useSession } from "../shell/session";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { Check, Field } from "../ui/Field";
import { Notice } from "../ui/States";
import { toast } from "../ui/Toasts";
import { dropDraft } from "./useDraft";

export function FlowSettings({ flow, onChange }: { flow: Flow; onChange: (flow: Flow) => void }) {
  const { access, widget } = flow;
  const seconds = access.rate_limit?.seconds ?? 60;
  const setAccess = (changes: Partial<Access>) => onChange({ ...flow, access: { ...access, ...changes } });
  return (
    <>
      <p className="muted">Choose a node to set its options. These are the flow’s own.</p>
      <Field label="Name">
        <input
          className="input"
          value={flow.name}
          onChange={(event) => onChange({ ...flow, name: event.target.value })}
        />
      </Field>
      <Check
        label="Public"
        hint="Visitors can chat without a key, each with a memory of their own. The embedded chat needs this."
        checked={access.public}
        onChange={(on) => setAccess({ public: on })}
      />
      <Field label="Allowed sites" hint="Whose pages may call this flow, one a line. * is every site.">
        <textarea
          className="input"
          rows={2}
          placeholder="https://shop.example"
          spellCheck={false}
          value={access.allowed_origins.join("\n")}
          onChange={({ target }) => setAccess({ allowed_origins: target.value ? target.value.split("\n") : [] })}
        />
      </Field>
      <Field
        label={seconds === 60 ? "Requests a minute" : `Requests in ${seconds} seconds`}
        hint="For each address. With none, visitors get 30 a minute."
      >
        <input
          className="input"
          type="number"
          min={1}
          value={access.rate_limit?.requests ?? ""}
          onChange={({ target }) =>
            setAccess({ rate_limit: target.value ? { requests: Number(target.value), seconds } : null })
          }
        />
      </Field>
      {access.public && (
        <>
          <Field label="Welcome message" hint="The first words of the embedded chat.">
            <input
              className="input"
              value={String(widget.welcomeMessage ?? "")}
              onChange={({ target }) =>
                onChange({ ...flow, widget: { ...widget, welcomeMessage: target.value || undefined } })
              }
            />
          </Field>
          <Check
            label="Open session ids"
            hint="Visitors may name any session, as in Flowise."
            checked={access.open_sessions}
            onChange={(open_sessions) => setAccess({ open_sessions })}
          />
          {access.open_sessions && (
            <Notice tone="warn">Anyone who guesses a session id can then ask for that person’s memory.</Notice>
          )}
        </>
      )}
      <p className="hint">
        Its memory is in the namespace <code>{flow.namespace}</code>.
      </p>
      {useSession().me.scope === "admin" && <DeleteFlow id={flow.id} />}
    </>
  );
}

function DeleteFlow({ id }: { id: string }) {
  const [asking, setAsking] = useState(false);
  const [erase, setErase] = useState(false);
  const verb = id === "default" ? "Reset" : "Delete";

  async function remove() {
    await call("DELETE", `flows/${id}`, { query: { erase } });
    go("flows");
    dropDraft(id);
    toast(id === "default" ? "The flow is reset." : "The flow is deleted.");
    await erased();
  }

  return (
    <>
      <Button icon={Trash2} onClick={() => setAsking(true)}>
        {verb} the flow
      </Button>
      {asking && (
        <Confirm
          title={`${verb} this flow?`}
          action={verb}
          typed={erase ? id : undefined}
          onSubmit={remove}
          onClose={() => setAsking(false)}
        >
          <p className="muted">
            {id === "default"
              ? "It goes back to its first settings."
              : "Its address stops working. Unless you erase them, its people stay stored."}
          </p>
          <Check
            label="Also erase all of its conversations and facts"
            hint="This can’t be undone."
            checked={erase}
            onChange={setErase}
          />
        </Confirm>
      )}
    </>
  );
}
