import { useState } from "react";
import { serverUrl } from "../api/http";
import type { Flow } from "../api/types";
import { useSession } from "../shell/session";
import { Code } from "../ui/Code";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../ui/States";
import { Tabs } from "../ui/Tabs";

const TABS = { curl: "curl", python: "Python", embed: "Embed" };

function snippets(id: string, keyed: boolean): Record<keyof typeof TABS, string> {
  const url = `${serverUrl}/api/v1/prediction/${id}`;
  const body = '{"question": "I live in Ghent.", "overrideConfig": {"sessionId": "bob"}}';
  const joined = (...lines: (string | false)[]) => lines.filter((line) => line !== false).join("\n");
  return {
    curl: joined(
      `curl ${url} \\`,
      keyed && '  -H "Authorization: Bearer $ERSTWHILE_KEY" \\',
      '  -H "Content-Type: application/json" \\',
      `  -d '${body}'`,
    ),
    python: joined(
      keyed && "import os\n",
      "import httpx\n",
      "reply = httpx.post(",
      `    "${url}",`,
      keyed && '    headers={"Authorization": "Bearer " + os.environ["ERSTWHILE_KEY"]},',
      `    json=${body},`,
      "    timeout=60,",
      ")",
      'print(reply.raise_for_status().json()["text"])',
    ),
    embed: `<script src="${serverUrl}/embed.js" data-flow="${id}" defer></script>`,
  };
}

export function Snippets({ flow, onClose }: { flow: Flow; onClose: () => void }) {
  const [tab, setTab] = useState<keyof typeof TABS>("curl");
  const { me } = useSession();
  const sites = flow.access.allowed_origins;
  return (
    <Dialog title="Use this flow" wide onClose={onClose}>
      <Tabs label="Language" tabs={TABS} value={tab} onChange={setTab} />
      <Code label="Snippet">{snippets(flow.id, me.keys_required)[tab]}</Code>
      {tab !== "embed" ? (
        <p className="muted">Each session id has a memory of its own. Flowise’s clients work with this address too.</p>
      ) : flow.access.public && sites.length ? (
        <p className="muted">
          Paste it into a page on {sites.includes("*") ? "any site" : sites.join(", ")}. Each visitor gets a
          conversation of their own.
        </p>
      ) : (
        <Notice tone="warn">First make the flow public, add your site under “Allowed sites”, and save.</Notice>
      )}
    </Dialog>
  );
}
