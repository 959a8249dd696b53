import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { changed } from "../api/cache";
import { apiKey, call, serverUrl } from "../api/http";
import type { Flow, KeyWithSecret } from "../api/types";
import { useSession } from "../shell/session";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { Dialog } from "../ui/Dialog";
import { ErrorNotice, Notice } from "../ui/States";
import { Tabs } from "../ui/Tabs";

const TABS = { curl: "curl", python: "Python", embed: "Embed" };

function snippets(id: string, key: string | null, user: string | null): Record<keyof typeof TABS, string> {
  const url = `${serverUrl}/api/v1/prediction/${id}`;
  // A person's own key names the session.
  const body = `{"question": "Hello!"${user ? "" : ', "overrideConfig": {"sessionId": "test-session"}'}}`;
  const joined = (...lines: (string | false)[]) => lines.filter((line) => line !== false).join("\n");
  return {
    curl: joined(
      `curl ${url} \\`,
      !!key && `  -H 'Authorization: Bearer ${key.replaceAll("'", "'\\''")}' \\`,
      '  -H "Content-Type: application/json" \\',
      `  -d '${body}'`,
    ),
    python: joined(
      "import httpx\n",
      "reply = httpx.post(",
      `    "${url}",`,
      !!key && `    headers={"Authorization": ${JSON.stringify(`Bearer ${key}`)}},`,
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
  const [key, setKey] = useState<string | null>(null);
  const sites = flow.access.allowed_origins;
  return (
    <Dialog title="Use this flow" wide onClose={onClose}>
      <Tabs label="Language" tabs={TABS} value={tab} onChange={setTab} />
      {tab !== "embed" && me.keys_required && !key ? (
        <ChooseKey flow={flow} onChoose={setKey} />
      ) : (
        <Code label="Snippet">{snippets(flow.id, key, me.user)[tab]}</Code>
      )}
      {tab !== "embed" ? (
        <p className="muted">
          {key && "The key is a secret, so keep it out of web pages and repositories. "}Each session id has a memory of
          its own. Flowise’s clients work with this address too.
        </p>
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

/** A snippet holds a real key, so that it runs as it is copied. Which one is never chosen silently. */
function ChooseKey({ flow, onChoose }: { flow: Flow; onChoose: (key: string | null) => void }) {
  const { me } = useSession();
  const body = { scope: "namespace", namespace: flow.namespace, name: `Flow ${flow.id}`, expires_at: me.expires_at };
  const make = useMutation({
    mutationFn: () => call<KeyWithSecret>("POST", "keys", { body }),
    onSuccess: ({ key }) => onChoose(key),
    onSettled: () => void changed(),
  });
  if (me.read_only)
    return <Notice tone="warn">A chat writes, and your key is read-only. Ask for one that may write.</Notice>;
  return (
    <>
      <p>This server asks for a key. Choose the one that goes in the snippet.</p>
      <div className="row wrap">
        {me.scope === "admin" && (
          <Button tone="primary" busy={make.isPending} onClick={() => make.mutate()}>
            Make a key for this flow
          </Button>
        )}
        <Button onClick={() => onChoose(apiKey.get())}>Use the key that I signed in with</Button>
      </div>
      <ErrorNotice error={make.error} />
    </>
  );
}
