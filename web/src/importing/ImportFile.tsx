import { useMutation, useQuery } from "@tanstack/react-query";
import { FileText, X } from "lucide-react";
import { useState } from "react";
import { changed } from "../api/cache";
import { stream } from "../api/http";
import type { ImportReport } from "../api/types";
import { counted, fileSize } from "../lib/format";
import { href, useRoute } from "../lib/route";
import { useSession, type Scope } from "../shell/session";
import { Button, IconButton } from "../ui/Button";
import { Meter } from "../ui/Meter";
import { ErrorNotice, Notice } from "../ui/States";
import { ImportOptions, type Choices } from "./ImportOptions";
import { Report } from "./Report";

/** The data of a `progress` event, which the OpenAPI document does not describe. */
interface ImportProgress {
  read: number;
  added: number;
  fraction: number | null;
}

export function ImportFile({ scope, file, onClose }: { scope: Scope; file: File; onClose: () => void }) {
  const user = useRoute().params.user ?? "me";
  const fixedUser = useSession().me.user;
  const [choices, setChoices] = useState<Choices>({
    user: fixedUser ?? user,
    bySession: false,
    restoreErased: false,
    options: {},
  });
  const [progress, setProgress] = useState<ImportProgress | null>(null);

  function send(dry_run: boolean, signal?: AbortSignal) {
    setProgress(null);
    const query = {
      ...scope,
      dry_run,
      stream: true,
      restore_erased: choices.restoreErased,
      ...(!choices.bySession && { name: file.name, user: choices.user, ...choices.options }),
    };
    return stream<ImportReport>(
      choices.bySession ? "import/flowise" : "import",
      { query, body: file, signal },
      { progress: setProgress },
    );
  }

  const run = useMutation({ mutationFn: () => send(false), onSettled: () => void changed() });
  const preview = useQuery({
    queryKey: ["import preview", choices],
    queryFn: ({ signal }) => send(true, signal),
    enabled: run.isIdle,
    placeholderData: (earlier) => earlier,
    gcTime: 0,
  });
  const report = preview.error ? undefined : preview.data;
  const working = run.isPending || preview.isFetching;
  const where = { ...scope, user: choices.bySession ? undefined : choices.user };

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
        <IconButton icon={X} label="Choose another file" disabled={run.isPending} onClick={onClose} />
      </div>
      {working && <Progress importing={run.isPending} progress={progress} />}
      <ErrorNotice error={run.error ?? preview.error} />
      {run.data ? (
        <>
          <Notice tone="good">Imported {counted(run.data.messages, "message")}.</Notice>
          <Report report={run.data} />
          <div className="actions">
            <Button onClick={onClose}>Import another</Button>
            <a className="button" href={href("conversations", where)}>
              Read the conversations
            </a>
            <a className="button primary" href={href("memory", where)}>
              See what is remembered
            </a>
          </div>
        </>
      ) : (
        !run.isPending && (
          <>
            {report && <Report report={report} />}
            {!preview.isPending && (
              <ImportOptions
                scope={scope}
                report={report}
                choices={choices}
                onChange={(next) => {
                  run.reset();
                  setChoices(next);
                }}
              />
            )}
            <div className="actions">
              <Button onClick={onClose}>Cancel</Button>
              <Button tone="primary" disabled={working || !report?.messages} onClick={() => run.mutate()}>
                {!report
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
