import { useQuery } from "@tanstack/react-query";
import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { cache, changed } from "../api/cache";
import { call, getAll } from "../api/http";
import type { Key } from "../api/types";
import { ownTime } from "../lib/format";
import { amend, useRoute } from "../lib/route";
import { useSession } from "../shell/session";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { Empty, Loaded, Notice } from "../ui/States";
import { Tabs } from "../ui/Tabs";
import { toast } from "../ui/Toasts";
import { AuditRecord } from "./AuditRecord";
import { NewKey } from "./NewKey";
import { keyName, reach, standing } from "./wording";

const TABS = { keys: "Keys", record: "Audit record" };

export function KeysPage() {
  const { me } = useSession();
  const isAdmin = me.scope === "admin";
  const tab = useRoute().params.tab === "record" ? "record" : "keys";
  const [adding, setAdding] = useState(false);
  const keys = useQuery({ queryKey: ["keys"], queryFn: () => getAll<Key>("keys"), enabled: isAdmin });
  return (
    <div className="page narrow">
      <div className="page-header">
        <div>
          <h1>Keys</h1>
          <p className="muted">Who may use this server, and what each has done.</p>
        </div>
        {isAdmin && !me.read_only && (
          <Button tone="primary" icon={Plus} onClick={() => setAdding(true)}>
            New key
          </Button>
        )}
      </div>
      {me.key && (
        <Notice>
          This tab is signed in with <strong>{keyName(me.key, me.key_name)}</strong>: {reach(me)}
          {me.read_only && ", read-only"}
          {me.expires_at && `, until ${ownTime(me.expires_at)}`}.{!isAdmin && " Managing keys needs an admin key."}
        </Notice>
      )}
      {isAdmin && (
        <>
          <Tabs label="Keys" tabs={TABS} value={tab} onChange={(tab) => amend({ tab })} />
          <Loaded query={keys}>
            {(all) => (tab === "keys" ? <KeyList keys={all} /> : <AuditRecord keys={all} />)}
          </Loaded>
        </>
      )}
      {adding && <NewKey onClose={() => setAdding(false)} />}
    </div>
  );
}

function KeyList({ keys }: { keys: Key[] }) {
  const { me } = useSession();
  const [revoking, setRevoking] = useState<Key | null>(null);
  const admins = keys.filter((key) => key.scope === "admin" && !key.read_only && standing(key) === "valid");

  async function revoke({ id }: Key) {
    await call("DELETE", `keys/${id}`);
    toast("The key is revoked.");
    await (id === me.key ? cache.invalidateQueries({ queryKey: ["me"] }) : changed());
  }

  if (!keys.length)
    return (
      <Empty icon={KeyRound} title="No keys yet">
        {me.keys_required
          ? "Give each application a key of its own, so that one can be revoked without the others."
          : "Until there is one, any program on this machine may use the server as its admin."}
      </Empty>
    );
  const validFirst = keys
    .toReversed()
    .toSorted((a, b) => Number(standing(b) === "valid") - Number(standing(a) === "valid"));
  return (
    <>
      <ul className="card rows" aria-label="Keys">
        {validFirst.map((key) => (
          <li key={key.id} className="row">
            <div className="grow">
              <div className="row wrap">
                <strong>{keyName(key.id, key.name)}</strong>
                {key.id === me.key && <span className="badge good">signed in</span>}
                {key.read_only && <span className="badge">read-only</span>}
                {standing(key) !== "valid" && <span className="badge warn">{standing(key)}</span>}
              </div>
              <p className="hint">
                {reach(key)} · made {ownTime(key.created_at)}
                {key.expires_at && !key.revoked_at && ` · until ${ownTime(key.expires_at)}`}
              </p>
            </div>
            {standing(key) === "valid" && !me.read_only && (
              <Button tone="quiet" onClick={() => setRevoking(key)}>
                Revoke
              </Button>
            )}
          </li>
        ))}
      </ul>
      {revoking && (
        <Confirm
          title="Revoke this key?"
          action="Revoke"
          onSubmit={() => revoke(revoking)}
          onClose={() => setRevoking(null)}
        >
          <p className="muted">
            <strong>{keyName(revoking.id, revoking.name)}</strong> stops working at once. It can’t be undone.
            {revoking.id === me.key && " This tab is then signed out."}
          </p>
          {revoking.id === me.key && admins.length === 1 && (
            <Notice tone="warn">
              This is the last admin key. After it, a new one can be made only on the server’s own machine.
            </Notice>
          )}
        </Confirm>
      )}
    </>
  );
}
