import { ArrowLeft, Download, Trash2 } from "lucide-react";
import { useState } from "react";
import { flushSync } from "react-dom";
import { erased, useGet } from "../api/cache";
import { call, download } from "../api/http";
import type { Erased, Message, PageUsersConversation } from "../api/types";
import { counted, dayRange } from "../lib/format";
import { amend, useRoute } from "../lib/route";
import { memoryLink } from "../memory/wording";
import { nameOf, type Owner } from "../shell/session";
import { IconButton } from "../ui/Button";
import { Confirm, FormDialog } from "../ui/Dialog";
import { Check, Field } from "../ui/Field";
import { toast } from "../ui/Toasts";
import { isFiltered, wantedOf } from "./filters";
import { SummaryCard } from "./SummaryCard";
import { titleOf } from "./titles";
import { Transcript } from "./Transcript";

const FORMATS = { markdown: ["Markdown", "md"], openai: ["JSON, as OpenAI messages", "json"], csv: ["CSV", "csv"] };

/** Gives the focus back to the row that opened the reader. On a phone that row is hidden until then. */
export function closeReader() {
  const row = document.querySelector<HTMLElement>(".result[aria-current]");
  flushSync(() => amend({ of: undefined, conversation: undefined, message: undefined }));
  row?.focus();
}

interface Props {
  person: Owner;
  conversation: string;
}

export function Reader({ person, conversation, marked }: Props & { marked?: Message }) {
  const [doing, setDoing] = useState<"export" | "delete" | null>(null);
  const done = () => setDoing(null);
  const outline = useGet<PageUsersConversation>("conversations", { ...person, conversation, limit: 1 }).data?.items[0];
  const title = titleOf(conversation, outline);
  const { params } = useRoute();
  const [onlyMatches, setOnlyMatches] = useState(false);
  const wanted = onlyMatches && isFiltered(params) ? wantedOf(params) : undefined;

  async function remove() {
    const gone = await call<Erased>("DELETE", "conversation", { query: { ...person, conversation } });
    toast(`Deleted ${counted(gone.messages, "message")}.`);
    closeReader();
    await erased();
  }

  return (
    <>
      <div className="toolbar">
        <IconButton className="back" icon={ArrowLeft} label="Back to the list" onClick={closeReader} />
        <div className="grow">
          <h2 className="clip" title={title}>
            {title}
          </h2>
          <p className="hint clip">
            <a href={memoryLink(person)} title="See what is remembered">
              {nameOf(person)}
            </a>
            {outline && ` · ${counted(outline.messages, "message")} · ${dayRange(outline.first_at, outline.last_at)}`}
            {title !== conversation && ` · ${conversation}`}
          </p>
        </div>
        <IconButton icon={Download} label="Export" onClick={() => setDoing("export")} />
        <IconButton icon={Trash2} label="Delete the conversation" onClick={() => setDoing("delete")} />
      </div>
      <SummaryCard person={person} conversation={conversation} />
      {isFiltered(params) && (
        <div className="only-matches">
          <Check label="Only the messages that match the filters" checked={onlyMatches} onChange={setOnlyMatches} />
        </div>
      )}
      <Transcript
        key={JSON.stringify(wanted)}
        person={person}
        conversation={conversation}
        marked={marked}
        wanted={wanted}
      />
      {doing === "export" && <Export person={person} conversation={conversation} onClose={done} />}
      {doing === "delete" && (
        <Confirm title="Delete this conversation?" action="Delete" onSubmit={remove} onClose={done}>
          <p className="muted">
            The messages of <strong>{title}</strong> are erased, with the facts and summaries that came from them. It
            can’t be undone.
          </p>
        </Confirm>
      )}
    </>
  );
}

function Export({ person, conversation, onClose }: Props & { onClose: () => void }) {
  const [format, setFormat] = useState<keyof typeof FORMATS>("markdown");
  const save = () => download("export", { ...person, conversation, format }, `${conversation}.${FORMATS[format][1]}`);
  return (
    <FormDialog title="Export this conversation" action="Download" onSubmit={save} onClose={onClose}>
      <Field label="Format">
        <select className="input" value={format} onChange={(event) => setFormat(event.target.value as typeof format)}>
          {Object.entries(FORMATS).map(([name, [label]]) => (
            <option key={name} value={name}>
              {label}
            </option>
          ))}
        </select>
      </Field>
    </FormDialog>
  );
}
