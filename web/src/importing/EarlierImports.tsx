import { Undo2 } from "lucide-react";
import { useState } from "react";
import { erased, useGet } from "../api/cache";
import { call, type Query } from "../api/http";
import type { Erased, Import } from "../api/types";
import { counted, ownTime } from "../lib/format";
import { href } from "../lib/route";
import type { Person } from "../shell/session";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { ErrorNotice } from "../ui/States";
import { toast } from "../ui/Toasts";

export function EarlierImports({ person }: { person: Person }) {
  const imports = useGet<Import[]>("imports", person);
  if (!imports.data?.length) return <ErrorNotice error={imports.error} />;
  return (
    <section className="stack tight" aria-label="Earlier imports">
      <h2>Earlier imports of {person.user}</h2>
      <ul className="card rows">
        {imports.data.map(({ id, at, title, conversation, messages, conversations }) => (
          <li key={id} className="row">
            <div className="grow">
              <p className="clip">
                <a href={href("conversations", { ...person, conversation })}>{title ?? conversation}</a>
                {conversations > 1 && ` and ${counted(conversations - 1, "other")}`}
              </p>
              <p className="hint">
                {counted(messages, "message")} · {ownTime(at)}
              </p>
            </div>
            <UndoImport query={{ ...person, id }} messages={messages} />
          </li>
        ))}
      </ul>
    </section>
  );
}

export function UndoImport({ query, messages, onUndone }: { query: Query; messages: number; onUndone?: () => void }) {
  const [asking, setAsking] = useState(false);

  async function undo() {
    const gone = await call<Erased>("DELETE", "import", { query });
    toast(`Removed ${counted(gone.messages, "message")}.`);
    await erased();
    onUndone?.();
  }

  return (
    <>
      <Button tone="quiet" icon={Undo2} onClick={() => setAsking(true)}>
        Undo
      </Button>
      {asking && (
        <Confirm title="Undo this import?" action="Undo the import" onSubmit={undo} onClose={() => setAsking(false)}>
          <p className="muted">
            This removes {counted(messages, "message")}, with the facts that came from them. The file can then be
            imported again, with other options. What was erased or forgotten stays so.
          </p>
        </Confirm>
      )}
    </>
  );
}
