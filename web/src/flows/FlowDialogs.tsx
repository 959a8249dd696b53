import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { changed, erased } from "../api/cache";
import { ApiError, call, type Query } from "../api/http";
import type { ImportedFlow } from "../api/types";
import { randomId } from "../lib/ids";
import { plainly } from "../lib/plainly";
import { go } from "../lib/route";
import { useSession } from "../shell/session";
import { Dialog, FormDialog } from "../ui/Dialog";
import { DropZone } from "../ui/DropZone";
import { Field } from "../ui/Field";
import { ErrorNotice, Loading, Notice } from "../ui/States";

const slug = (name: string) =>
  name
    .toLowerCase()
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "")
    .slice(0, 100);

function useIdProblem(id: string): string | null {
  if (useSession().flows.some((flow) => flow.id === id)) return "Another flow has this id.";
  return /^[A-Za-z0-9][\w.-]{0,99}$/.test(id) ? null : "Use up to 100 letters, digits, dots, hyphens or underscores.";
}

async function open(id: string): Promise<void> {
  await changed();
  // The list of flows reaches the page a moment after it is fetched.
  await new Promise((resolve) => setTimeout(resolve));
  go("flows", { flow: id, edit: id });
}

/** Makes a flow. If a deleted one with this id left people, it stops and asks what becomes of them. */
function useMaking(id: string, make: (query: Query) => Promise<unknown>) {
  const [taken, setTaken] = useState<string | null>(null);
  const [choice, setChoice] = useState("");
  const asking = taken === id;

  async function submit() {
    if (asking && choice === "erase")
      await call("DELETE", `flows/${id}`, { query: { erase: true } }).then(() => erased());
    await make({ inherit: asking && choice === "inherit" }).catch((error) => {
      if (!(error instanceof ApiError && error.code === "people_left")) throw error;
      setTaken(id);
      setChoice("");
      throw new Error(
        "A deleted flow had this id, and its people are still stored. Decide about them, or change the id.",
      );
    });
    await open(id);
  }

  const question = asking && (
    <Field label="The deleted flow’s people">
      <select className="input" required value={choice} onChange={(event) => setChoice(event.target.value)}>
        <option value="">Choose…</option>
        <option value="inherit">Take them over, with all that they said</option>
        <option value="erase">Erase them for good</option>
      </select>
    </Field>
  );
  return { submit, question };
}

export function NewFlow({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const [typedId, setTypedId] = useState<string | null>(null);
  const id = typedId ?? slug(name);
  const problem = useIdProblem(id);
  const making = useMaking(id, (query) =>
    call("PUT", `flows/${id}`, { query, body: { name: name.trim(), version: 0 } }),
  );
  return (
    <FormDialog title="New flow" action="Create" disabled={!!problem} onSubmit={making.submit} onClose={onClose}>
      <Field label="Name">
        <input className="input" placeholder="Support" value={name} onChange={(event) => setName(event.target.value)} />
      </Field>
      <Field label="Id" hint={(id && problem) || "It is part of the flow’s address, and can’t be changed later."}>
        <input
          className="input"
          aria-invalid={!!id && !!problem}
          value={id}
          onChange={(event) => setTypedId(event.target.value)}
        />
      </Field>
      {making.question}
    </FormDialog>
  );
}

export function ImportFlow({ onClose }: { onClose: () => void }) {
  const read = useMutation({
    async mutationFn([file, ...others]: File[]) {
      if (!file || others.length) throw new Error("Import one chatflow at a time.");
      const body: unknown = await new Response(file).json().catch(() => {
        throw new Error(`${file.name} is not JSON. In Flowise, choose Settings, then Export Chatflow.`);
      });
      const found = await call<ImportedFlow>("POST", `flows/${randomId()}/import`, { query: { dry_run: true }, body });
      return { body, found, name: file.name.replace(/( Chatflow)?\.json$/i, "") };
    },
  });
  if (read.data) return <ConfirmImport {...read.data} onClose={onClose} />;
  return (
    <Dialog title="Import a Flowise chatflow" onClose={onClose}>
      {read.isPending ? (
        <Loading />
      ) : (
        <DropZone title="Drop a chatflow here, or choose a file" accept=".json,application/json" onFiles={read.mutate}>
          The JSON file from Flowise’s Export Chatflow.
        </DropZone>
      )}
      <ErrorNotice error={read.error} />
    </Dialog>
  );
}

function ConfirmImport({
  body,
  found,
  name,
  onClose,
}: {
  body: unknown;
  found: ImportedFlow;
  name: string;
  onClose: () => void;
}) {
  const [id, setId] = useState(slug(name));
  const problem = useIdProblem(id);
  const making = useMaking(id, (query) => call("POST", `flows/${id}/import`, { query, body }));
  return (
    <FormDialog
      title="Import a Flowise chatflow"
      action="Import"
      disabled={!!problem}
      onSubmit={making.submit}
      onClose={onClose}
    >
      {!found.unsupported.length && <Notice tone="good">Every node can be run here.</Notice>}
      {found.unsupported.map((node) => (
        <Notice key={node.id} tone="warn">
          <strong>{node.label || node.name}</strong> is left out. {plainly(node.reason)}
        </Notice>
      ))}
      {found.notes.map((note) => (
        <Notice key={note}>{plainly(note)}</Notice>
      ))}
      <Field label="Id" hint={problem ?? "Give the id that it has in Flowise, and its callers change only the host."}>
        <input
          className="input"
          aria-invalid={!!problem}
          value={id}
          onChange={(event) => setId(event.target.value.trim())}
        />
      </Field>
      {making.question}
    </FormDialog>
  );
}
