import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { changed } from "../api/cache";
import { call } from "../api/http";
import type { Fact } from "../api/types";
import { capitalised } from "../lib/format";
import { useKept } from "../lib/kept";
import type { Owner } from "../shell/session";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Check, Field } from "../ui/Field";
import { ErrorNotice } from "../ui/States";
import { toast } from "../ui/Toasts";
import { hasParts, topic } from "./wording";

export const CATEGORIES = ["profile", "relationships", "preferences", "projects", "instructions", "events", "plans"];

export function AddFact({
  person,
  instruction,
  onClose,
}: {
  person: Owner;
  instruction?: boolean;
  onClose: () => void;
}) {
  const [text, setText] = useKept(["new fact", person, instruction], "", person.user);
  const [pinned, setPinned] = useState(false);

  async function add() {
    const category = instruction ? "instructions" : null;
    await call("POST", "facts", { query: person, body: { text, pinned, category } });
    await changed();
    setText("");
  }

  const title = instruction ? "Add an instruction" : "Add a fact";
  return (
    <FormDialog title={title} action="Add" disabled={!text.trim()} onSubmit={add} onClose={onClose}>
      <Field label={`The ${instruction ? "instruction" : "fact"}, as the person would say it`}>
        <input
          className="input"
          placeholder={instruction ? "Always answer in Dutch" : "I’m a vegetarian"}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </Field>
      {!instruction && (
        <Check
          label="Pin it"
          hint="A pinned fact is in every context for as long as it holds."
          checked={pinned}
          onChange={setPinned}
        />
      )}
    </FormDialog>
  );
}

export type Edit = { text: string; category: string };

const fieldOf = (fact: Fact) => (hasParts(fact) ? "value" : "text");
export const editOf = (fact: Fact): Edit => ({ text: fact[fieldOf(fact)] ?? "", category: fact.category });

interface CorrectProps {
  person: Owner;
  fact: Fact;
  edit: Edit;
  onEdit: (edit: Edit) => void;
  onClose: () => void;
}

export function CorrectFact({ person, fact, edit, onEdit, onClose }: CorrectProps) {
  const field = fieldOf(fact);
  const { text, category } = edit;
  const edits = {
    ...(text !== fact[field] && { [field]: text.trim() }),
    ...(category !== fact.category && { category }),
  };
  const save = useMutation({
    mutationFn: () => call("PATCH", "fact", { query: { ...person, id: fact.id }, body: edits }).then(changed),
    onSuccess() {
      toast("The fact is corrected.");
      onClose();
    },
  });
  return (
    <form
      className="fact-form stack"
      aria-label="Correct the fact"
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate();
      }}
      onKeyDown={(event) => event.key === "Escape" && onClose()}
    >
      <Field
        label={field === "value" ? topic(fact) : "Fact"}
        hint="For what was never true. It keeps its dates and sources."
      >
        <input
          className="input"
          autoFocus
          required
          value={text}
          onChange={(event) => onEdit({ ...edit, text: event.target.value })}
        />
      </Field>
      <Field label="Category">
        <select
          className="input"
          value={category}
          onChange={(event) => onEdit({ ...edit, category: event.target.value })}
        >
          {[...new Set([...CATEGORIES, fact.category])].map((name) => (
            <option key={name} value={name}>
              {capitalised(name)}
            </option>
          ))}
        </select>
      </Field>
      <ErrorNotice error={save.error} />
      <div className="actions">
        <Button onClick={onClose}>Cancel</Button>
        <Button type="submit" tone="primary" busy={save.isPending} disabled={!Object.keys(edits).length}>
          Save
        </Button>
      </div>
    </form>
  );
}
