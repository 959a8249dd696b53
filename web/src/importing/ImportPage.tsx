import { useState } from "react";
import { useScope } from "../shell/session";
import { DropZone } from "../ui/DropZone";
import { ImportFile } from "./ImportFile";

export function ImportPage() {
  const scope = useScope();
  const [file, setFile] = useState<File | null>(null);
  return (
    <div className="page narrow">
      <div>
        <h1>Import</h1>
        <p className="muted">Bring earlier conversations. You see what a file holds before anything is stored.</p>
      </div>
      {file ? (
        <ImportFile key={JSON.stringify(scope)} scope={scope} file={file} onClose={() => setFile(null)} />
      ) : (
        <>
          <DropZone title="Drop an export here, or choose a file" onFile={setFile}>
            ChatGPT, Claude, WhatsApp, Telegram, Slack, Flowise, Mem0, LangChain, OpenAI messages, CSV, or an Erstwhile
            export. A zip file is fine.
          </DropZone>
          <p className="hint">Importing a file again adds only what is new, and never brings back what was erased.</p>
        </>
      )}
    </div>
  );
}
