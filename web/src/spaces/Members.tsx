import { useMutation, useQuery } from "@tanstack/react-query";
import { MessageCircle, Trash2, UserRoundPlus } from "lucide-react";
import { useState } from "react";
import { changed, erased } from "../api/cache";
import { call, getAll } from "../api/http";
import type { Erased, Member } from "../api/types";
import { counted } from "../lib/format";
import { go, href } from "../lib/route";
import { PersonPicker } from "../shell/PersonPicker";
import { useSession, type Scope } from "../shell/session";
import { Button } from "../ui/Button";
import { Confirm, FormDialog } from "../ui/Dialog";
import { Check, Field } from "../ui/Field";
import { ErrorNotice, Loaded } from "../ui/States";
import { toast } from "../ui/Toasts";

const INSTRUCTS = "May give instructions to all";

interface Props {
  scope: Scope;
  space: string;
}

export function Members({ scope, space }: Props) {
  const { me } = useSession();
  const query = { ...scope, space };
  const members = useQuery({ queryKey: ["members", query], queryFn: () => getAll<Member>("space/members", query) });
  const [doing, setDoing] = useState<"join" | "erase" | null>(null);
  const done = () => setDoing(null);

  async function erase() {
    const gone = await call<Erased>("DELETE", "space", { query });
    toast(`Erased ${counted(gone.messages, "message")} and ${counted(gone.facts, "fact")}.`);
    go("spaces", scope);
    await erased();
  }

  return (
    <>
      <div className="row wrap">
        <p className="grow muted about">Every member’s replies draw on the space. Only what they share goes into it.</p>
        {!me.user && (
          <Button icon={UserRoundPlus} onClick={() => setDoing("join")}>
            Add a member
          </Button>
        )}
      </div>
      <Loaded query={members}>
        {(all) =>
          all.length > 0 && (
            <ul className="card rows" aria-label="Members">
              {all.map((member) => (
                <Row key={member.user} scope={scope} space={space} member={member} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {!me.user && (
        <section className="card padded setting">
          <div>
            <h2>Erase this space</h2>
            <p className="muted">All that was shared in it. Its members’ own memory stays.</p>
          </div>
          <Button tone="danger" icon={Trash2} onClick={() => setDoing("erase")}>
            Erase
          </Button>
        </section>
      )}
      {doing === "join" && <Join scope={scope} space={space} onClose={done} />}
      {doing === "erase" && (
        <Confirm
          title="Erase this space?"
          action="Erase for good"
          typed={/^[!-~]{1,24}$/.test(space) ? space : "erase"}
          onSubmit={erase}
          onClose={done}
        >
          <p className="muted">
            The messages, facts and blocks of <strong>{space}</strong> are erased. It can’t be undone.
          </p>
        </Confirm>
      )}
    </>
  );
}

function Row({ scope, space, member: { user, instructs } }: Props & { member: Member }) {
  const { me } = useSession();
  const query = { ...scope, space, user };
  const [leaving, setLeaving] = useState(false);
  const right = useMutation({
    mutationFn: (instructs: boolean) => call("PUT", "space/member", { query, body: { instructs } }).then(changed),
  });
  const verb = me.user ? "Leave" : "Remove";
  const mayActAs = !me.user || me.user === user;

  async function leave() {
    await call("DELETE", "space/member", { query });
    if (me.user) go("spaces", scope);
    await erased();
  }

  return (
    <li className="row wrap" aria-label={user}>
      <strong className="grow clip about">{user}</strong>
      {me.user ? (
        instructs && <span className="badge good">{INSTRUCTS}</span>
      ) : (
        <Check label={INSTRUCTS} checked={right.isPending ? right.variables : instructs} onChange={right.mutate} />
      )}
      {mayActAs && (
        <div className="row">
          {scope.flow && !scope.visitors && (
            <a className="button quiet" href={href("", query)}>
              <MessageCircle />
              Chat into it
            </a>
          )}
          <Button tone="quiet" onClick={() => setLeaving(true)}>
            {verb}
          </Button>
        </div>
      )}
      <ErrorNotice error={right.error} />
      {leaving && (
        <Confirm
          title={me.user ? "Leave this space?" : "Remove this member?"}
          action={verb}
          onSubmit={leave}
          onClose={() => setLeaving(false)}
        >
          <p className="muted">
            Nothing of the space reaches <strong>{user}</strong> from now on. What they wrote in it stays.
          </p>
        </Confirm>
      )}
    </li>
  );
}

interface JoinProps {
  scope: Scope;
  /** With none, it asks for the name of a new one, which must not be `taken`. */
  space?: string;
  taken?: string[];
  onJoined?: (space: string) => void;
  onClose: () => void;
}

export function Join({ scope, space, taken = [], onJoined, onClose }: JoinProps) {
  const [typed, setTyped] = useState("");
  const [user, setUser] = useState("");
  const [instructs, setInstructs] = useState(!space);
  const name = space ?? typed.trim();

  async function join() {
    if (!user) throw new Error("Choose a person, or type a new id.");
    if (taken.includes(name)) throw new Error("There is a space of that name already.");
    await call("PUT", "space/member", { query: { ...scope, space: name, user }, body: { instructs } });
    await changed();
    onJoined?.(name);
  }

  return (
    <FormDialog
      title={space ? "Add a member" : "New space"}
      action={space ? "Add" : "Create"}
      disabled={!name}
      onSubmit={join}
      onClose={onClose}
    >
      {!space && (
        <Field label="Name">
          <input
            className="input"
            autoCapitalize="off"
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
        </Field>
      )}
      <div className="field">
        <span className="label">{space ? "Person" : "Its first member"}</span>
        <PersonPicker scope={scope} value={user} onChange={setUser} />
      </div>
      <Check
        label={INSTRUCTS}
        hint="Their standing instructions, blocks and pins then steer every member’s replies."
        checked={instructs}
        onChange={setInstructs}
      />
    </FormDialog>
  );
}
