import { UserRound, UserRoundPlus, UsersRound } from "lucide-react";
import { useState } from "react";
import { useGet } from "../api/cache";
import { get } from "../api/http";
import type { PageStr } from "../api/types";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Empty, Loaded } from "../ui/States";
import { useSession, type Scope } from "./session";

const MOST_OFFERED = 12;

interface Props {
  scope: Scope;
  onChoose: (user: string) => void;
}

/** Stands in for a page until somebody is chosen, so that nobody is taken for another. */
export function ChoosePerson({ title, scope, onChoose }: Props & { title: string }) {
  const users = useGet<PageStr>("users", { ...scope, limit: MOST_OFFERED });
  return (
    <Loaded query={users}>
      {({ items, next }) => (
        <Empty
          icon={UsersRound}
          title={title}
          actions={items.toSorted().map((user) => (
            <Button key={user} className="person" icon={UserRound} onClick={() => onChoose(user)}>
              <span className="clip">{user}</span>
            </Button>
          ))}
        >
          Each person has a memory of their own. This browser remembers your choice.
          {next && " For more people, type an id in the box above."}
        </Empty>
      )}
    </Loaded>
  );
}

export function NewPerson({ scope, onChoose }: Props) {
  const [typed, setTyped] = useState<string | null>(null);
  const user = typed?.trim() ?? "";

  async function start() {
    const { items } = await get<{ items: unknown[] }>("conversations", { ...scope, user, limit: 1 });
    const facts = await get<{ items: unknown[] }>("facts", { ...scope, user, history: true, limit: 1 });
    if (items.length || facts.items.length) throw new Error("Somebody has this id already. Choose another.");
    onChoose(user);
  }

  if (useSession().me.user) return null;
  return (
    <>
      <Button icon={UserRoundPlus} onClick={() => setTyped("")}>
        <span className="roomy">New person</span>
      </Button>
      {typed !== null && (
        <FormDialog title="New person" action="Start" disabled={!user} onSubmit={start} onClose={() => setTyped(null)}>
          <Field label="Id" hint="A name, or the id that your application knows them by.">
            <input
              className="input"
              autoCapitalize="off"
              value={typed}
              onChange={(event) => setTyped(event.target.value)}
            />
          </Field>
        </FormDialog>
      )}
    </>
  );
}
