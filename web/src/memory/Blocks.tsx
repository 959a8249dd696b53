import { useMutation } from "@tanstack/react-query";
import { Plus, StickyNote, Trash2 } from "lucide-react";
import { useState } from "react";
import { changed, erased, useGet } from "../api/cache";
import { call } from "../api/http";
import type { Block } from "../api/types";
import { number } from "../lib/format";
import { useKept } from "../lib/kept";
import type { Owner } from "../shell/session";
import { Button, IconButton } from "../ui/Button";
import { Confirm, FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Empty, ErrorNotice, Loaded } from "../ui/States";
import { toast } from "../ui/Toasts";

const ABOUT = "A core block is a note that is in every context, such as how this person likes to be answered.";

export function Blocks({ person }: { person: Owner }) {
  const blocks = useGet<{ items: Block[] }>("blocks", person);
  const [adding, setAdding] = useState(false);
  const add = (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      Add a block
    </Button>
  );
  return (
    <>
      <Loaded query={blocks}>
        {({ items }) =>
          items.length ? (
            <>
              <div className="row">
                <p className="grow muted">{ABOUT}</p>
                {add}
              </div>
              {items.map((block) => (
                <BlockEditor key={block.name} person={person} block={block} />
              ))}
            </>
          ) : (
            <Empty icon={StickyNote} title="No core blocks" actions={add}>
              {ABOUT}
            </Empty>
          )
        }
      </Loaded>
      {adding && <AddBlock person={person} onClose={() => setAdding(false)} />}
    </>
  );
}

function AddBlock({ person, onClose }: { person: Owner; onClose: () => void }) {
  const [name, setName] = useState("");
  const [text, setText] = useState("");
  const add = () =>
    call("PUT", "block", { query: { ...person, name: name.trim() }, body: { text, version: 0 } }).then(changed);
  return (
    <FormDialog title="Add a core block" action="Add" disabled={!name.trim()} onSubmit={add} onClose={onClose}>
      <Field label="Name">
        <input className="input" placeholder="style" value={name} onChange={(event) => setName(event.target.value)} />
      </Field>
      <Field label="Text">
        <textarea className="input" rows={4} value={text} onChange={(event) => setText(event.target.value)} />
      </Field>
    </FormDialog>
  );
}

type Edit = Pick<Block, "text" | "version">;

function BlockEditor({ person, block }: { person: Owner; block: Block }) {
  // An edit remembers the version that it began from, so that it never overwrites somebody else's.
  const [edit, setEdit] = useKept<Edit | null>(["block", person, block.name], null, person.user);
  const [deleting, setDeleting] = useState(false);
  const query = { ...person, name: block.name };
  const text = edit?.text ?? block.text;
  const length = [...text].length;
  const save = useMutation({
    mutationFn: () => call("PUT", "block", { query, body: edit }).finally(changed),
    onSuccess() {
      setEdit(null);
      toast("The block is saved.");
    },
  });

  async function remove() {
    await call("DELETE", "block", { query });
    setEdit(null);
    await erased();
  }

  return (
    <section className="card padded stack" aria-label={block.name}>
      <Field label={block.name}>
        <textarea
          className="input"
          rows={4}
          dir="auto"
          aria-invalid={length > block.max_chars}
          value={text}
          onChange={(event) => setEdit({ text: event.target.value, version: edit?.version ?? block.version })}
        />
      </Field>
      <ErrorNotice error={edit && save.error} />
      <div className="row wrap">
        <span className="grow hint">
          {number(length)} of {number(block.max_chars)} characters · version {block.version}
        </span>
        <IconButton icon={Trash2} label="Delete the block" onClick={() => setDeleting(true)} />
        {edit && (
          <Button
            onClick={() => {
              setEdit(null);
              save.reset();
            }}
          >
            Discard
          </Button>
        )}
        <Button tone="primary" disabled={!edit} busy={save.isPending} onClick={() => save.mutate()}>
          Save
        </Button>
      </div>
      {deleting && (
        <Confirm title="Delete this block?" action="Delete" onSubmit={remove} onClose={() => setDeleting(false)}>
          <p className="muted">“{block.name}” is erased for good.</p>
        </Confirm>
      )}
    </section>
  );
}
