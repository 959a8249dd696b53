import { useMutation } from "@tanstack/react-query";
import { Download, Trash2 } from "lucide-react";
import { useState } from "react";
import { changed, erased, useGet } from "../api/cache";
import { call, download } from "../api/http";
import type { Erased, Settings } from "../api/types";
import { counted } from "../lib/format";
import type { Person } from "../shell/session";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Dialog";
import { Check } from "../ui/Field";
import { ErrorNotice, Loaded } from "../ui/States";
import { toast } from "../ui/Toasts";

export function Privacy({ person }: { person: Person }) {
  const { user } = person;
  const [erasing, setErasing] = useState(false);
  const save = useMutation({ mutationFn: () => download("export", person, `${user}.jsonl`) });

  async function erase() {
    const gone = await call<Erased>("DELETE", "user", { query: person });
    toast(`Erased ${counted(gone.messages, "message")} and ${counted(gone.facts, "fact")}.`);
    await erased({ user });
  }

  return (
    <>
      <Switches person={person} />
      <section className="card padded setting">
        <div>
          <h2>Export everything</h2>
          <p className="muted">Messages, facts, summaries and blocks, in one file that can be imported again.</p>
          <ErrorNotice error={save.error} />
        </div>
        <Button icon={Download} busy={save.isPending} onClick={() => save.mutate()}>
          Export
        </Button>
      </section>
      <section className="card padded setting">
        <div>
          <h2>Erase this person</h2>
          <p className="muted">Every message, and all that was worked out from them. It can’t be undone.</p>
        </div>
        <Button tone="danger" icon={Trash2} onClick={() => setErasing(true)}>
          Erase
        </Button>
      </section>
      {erasing && (
        <Confirm
          title="Erase this person?"
          action="Erase for good"
          typed={/^[!-~]{1,24}$/.test(user) ? user : "erase"}
          onSubmit={erase}
          onClose={() => setErasing(false)}
        >
          <p className="muted">
            All messages, facts, summaries and blocks of <strong>{user}</strong> are erased, here and in the flows and
            namespaces below this one. It can’t be undone.
          </p>
        </Confirm>
      )}
    </>
  );
}

function Switches({ person }: { person: Person }) {
  const settings = useGet<Settings>("settings", person);
  const [asked, setAsked] = useState<Partial<Settings>>({});
  const save = useMutation({
    mutationFn: (body: Partial<Settings>) => call("PATCH", "settings", { query: person, body }).then(changed),
    onSettled: () => setAsked({}),
  });
  const change = (body: Partial<Settings>) => {
    setAsked({ ...asked, ...body });
    save.mutate(body);
  };
  return (
    <section className="card padded stack">
      <h2>What is remembered</h2>
      <Loaded query={settings}>
        {({ facts, recall }) => (
          <>
            <Check
              label="Keep facts"
              hint="Work out facts from what this person says, and use them in contexts."
              checked={asked.facts ?? facts}
              onChange={(facts) => change({ facts })}
            />
            <Check
              label="Recall other conversations"
              hint="Let a context draw on this person’s other conversations."
              checked={asked.recall ?? recall}
              onChange={(recall) => change({ recall })}
            />
          </>
        )}
      </Loaded>
      <ErrorNotice error={save.error} />
    </section>
  );
}
