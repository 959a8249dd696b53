import { useMutation, useQuery } from "@tanstack/react-query";
import { FileText, X } from "lucide-react";
import { useState } from "react";
import { changed, erased } from "../api/cache";
import { stream, type Query } from "../api/http";
import type { ImportReport } from "../api/types";
import { counted, fileSize } from "../lib/format";
import { useDebounced } from "../lib/hooks";
import { randomId } from "../lib/ids";
import { useKept } from "../lib/kept";
import { amend, href, routeNow } from "../lib/route";
import type { Scope } from "../shell/session";
import { Button, IconButton } from "../ui/Button";
import { Meter } from "../ui/Meter";
import { ErrorNotice, Notice } from "../ui/States";
import { UndoImport } from "./EarlierImports";
import { ImportOptions, type Choices } from "./ImportOptions";
import { Report } from "./Report";

/** The data of a `progress` event, which the OpenAPI document does not describe. */
interface ImportProgress {
  read: number;
  added: number;
  fraction: number | null;
}

interface Props {
  /** The choices are kept under it. */
  id: string;
  scope: Scope;
  /** Whose memory is offered first. It is empty if nobody has been chosen. */
  user: string;
  file: File;
  onClose: () => void;
}

const UNCHOSEN: Partial<Choices> = {};
// A preview needs a person. Nobody has this id, so it shows the file as it is.
const NOBODY = randomId();

function queryOf({ user, bySession, restoreErased, redo, sourceFlow, options, columns }: Choices, file: File): Query {
  if (bySession) return { restore_erased: restoreErased, source_flow: sourceFlow.trim() };
  const headers = Object.entries(columns).flatMap(([name, header]) => (header.trim() ? [[name, header.trim()]] : []));
  const named = headers.length ? JSON.stringify(Object.fromEntries(headers)) : undefined;
  return { restore_erased: restoreErased, name: file.name, user: user || NOBODY, redo, columns: named, ...options };
}

export function ImportFile({ id, scope, user, file, onClose }: Props) {
  const [offered] = useState(user);
  const [chosen, setChosen] = useKept(["import choices", id], UNCHOSEN);
  const defaults = { bySession: false, restoreErased: false, redo: false, sourceFlow: "", options: {}, columns: {} };
  const choices: Choices = { user: offered, ...defaults, ...chosen };
  const [progress, setProgress] = useState<ImportProgress | null>(null);
  const asked = JSON.stringify([
    choices.bySession ? "import/flowise" : "import",
    { ...scope, ...queryOf(choices, file) },
  ]);
  const previewed = useDebounced(asked, 300);

  function send(request: string, dry_run: boolean, signal?: AbortSignal) {
    const [path, query]: [string, Query] = JSON.parse(request);
    setProgress(null);
    return stream<ImportReport>(
      path,
      { query: { ...query, dry_run, stream: true }, body: file, signal },
      { progress: setProgress },
    );
  }

  const run = useMutation({
    mutationFn: () => send(asked, false),
    // The page then shows this person's imports, and offers them for the next file.
    onSuccess: () => void (!choices.bySession && routeNow().page === "import" && amend({ user: choices.user })),
    onSettled: () => void (choices.redo ? erased() : changed()),
  });
  const preview = useQuery({
    queryKey: ["import preview", id, previewed],
    queryFn: ({ signal }) => send(previewed, true, signal),
    enabled: run.isIdle,
    placeholderData: (earlier) => earlier,
    refetchOnWindowFocus: false,
    gcTime: 0,
  });
  const report = preview.error ? undefined : preview.data;
  const working = run.isPending || preview.isFetching;
  const where = { ...scope, user: choices.bySession ? undefined : choices.user };
  const needsPerson = !choices.bySession && !choices.user;

  function choose(changes: Partial<Choices>) {
    run.reset();
    setChosen({ ...choices, ...changes });
  }

  return (
    <section className="card padded stack" aria-label={file.name}>
      <div className="row">
        <span className="glyph">
          <FileText />
        </span>
        <p className="grow">
          <strong>{file.name}</strong> <span className="hint nowrap">{fileSize(file.size)}</span>
        </p>
        {report?.formats.map((format) => (
          <span key={format} className="badge good">
            {format}
          </span>
        ))}
        <IconButton icon={X} label="Put this file away" disabled={run.isPending} onClick={onClose} />
      </div>
      {working && <Progress importing={run.isPending} progress={progress} />}
      <ErrorNotice error={run.error ?? preview.error} />
      {run.data ? (
        <>
          <Notice tone="good">Imported {counted(run.data.messages, "message")}.</Notice>
          <Report report={run.data} />
          <div className="actions">
            {run.data.id && (
              <UndoImport
                query={{ ...where, id: run.data.id, all_users: choices.bySession }}
                messages={run.data.messages}
                onUndone={() => choose({ redo: false })}
              />
            )}
            {!choices.bySession && (
              <Button tone="quiet" onClick={() => choose({ redo: true })}>
                Redo with other options
              </Button>
            )}
            <a className="button" href={href("conversations", where)} onClick={onClose}>
              Read the conversations
            </a>
            <a className="button primary" href={href("memory", where)} onClick={onClose}>
              See what is remembered
            </a>
          </div>
        </>
      ) : (
        !run.isPending && (
          <>
            {report && <Report report={report} />}
            <ImportOptions scope={scope} report={report} failed={!!preview.error} choices={choices} onChange={choose} />
            <div className="actions">
              <Button onClick={onClose}>Cancel</Button>
              <Button
                tone="primary"
                disabled={working || asked !== previewed || needsPerson || !report?.messages}
                onClick={() => run.mutate()}
              >
                {needsPerson
                  ? "Choose a person first"
                  : !report
                    ? "Import"
                    : report.messages
                      ? `Import ${counted(report.messages, "message")}`
                      : "Nothing new to import"}
              </Button>
            </div>
          </>
        )
      )}
    </section>
  );
}

function Progress({ importing, progress }: { importing: boolean; progress: ImportProgress | null }) {
  const label = importing ? "Importing" : "Reading the file";
  const detail =
    progress && (importing ? `${counted(progress.added, "message")} stored` : counted(progress.read, "message"));
  return (
    <div className="stack tight">
      <Meter role="progressbar" label={label} fraction={progress?.fraction ?? 0} />
      <p className="hint">
        {label}… {detail}
      </p>
    </div>
  );
}
