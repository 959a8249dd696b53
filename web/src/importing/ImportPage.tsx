import { useEffect } from "react";
import { randomId } from "../lib/ids";
import { useKept } from "../lib/kept";
import { useChosenUser, useScope } from "../shell/session";
import { DropZone } from "../ui/DropZone";
import { EarlierImports } from "./EarlierImports";
import { ImportFile } from "./ImportFile";

const NO_FILES: { id: string; file: File }[] = [];

export function ImportPage() {
  const scope = useScope();
  const user = useChosenUser(scope).data;
  const [files, setFiles] = useKept(["import files"], NO_FILES);
  const take = (more: File[]) => setFiles((so) => [...so, ...more.map((file) => ({ id: randomId(), file }))]);

  // A file that misses the drop zone counts too. The browser would leave the app to show it.
  useEffect(() => {
    function accept(event: DragEvent) {
      if (event.defaultPrevented || !event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") take([...event.dataTransfer.files]);
    }
    const listening = new AbortController();
    for (const type of ["dragover", "drop"] as const) addEventListener(type, accept, listening);
    return () => listening.abort();
  });

  return (
    <div className="page narrow">
      <div>
        <h1>Import</h1>
        <p className="muted">Bring earlier conversations. You see what a file holds before anything is stored.</p>
      </div>
      {user !== undefined &&
        files.map(({ id, file }) => (
          <ImportFile
            key={JSON.stringify([scope, id])}
            id={id}
            scope={scope}
            user={user ?? ""}
            file={file}
            onClose={() => setFiles((so) => so.filter((other) => other.id !== id))}
          />
        ))}
      <DropZone title="Drop an export here, or choose a file" multiple onFiles={take}>
        {files.length
          ? "Each file gets a preview of its own."
          : "ChatGPT, Claude, Claude Code, Gemini, Open WebUI, WhatsApp, Telegram, Slack, Discord, Messenger, Flowise, Mem0, LangChain, OpenAI messages, CSV, or an Erstwhile export. A zip file is fine."}
      </DropZone>
      <p className="hint">Importing a file again adds only what is new, and never brings back what was erased.</p>
      {user && <EarlierImports person={{ ...scope, user }} />}
    </div>
  );
}
