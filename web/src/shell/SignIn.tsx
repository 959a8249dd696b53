import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { cache } from "../api/cache";
import { apiKey, get } from "../api/http";
import { dropSent } from "../api/sent";
import type { Me } from "../api/types";
import { dropKept } from "../lib/kept";
import { Button } from "../ui/Button";
import { Field } from "../ui/Field";
import { ErrorNotice } from "../ui/States";
import { Brand } from "./Sidebar";

async function signIn(key: string): Promise<void> {
  apiKey.set(/^[!-~]+$/.test(key) ? key : null);
  if (!(await get<Me>("me")).authenticated) {
    apiKey.set(null);
    throw new Error("That key is unknown, has expired or has been revoked.");
  }
  // What was loaded under an earlier key must not show under this one.
  dropSent();
  dropKept();
  cache.removeQueries({ type: "inactive" });
  await cache.invalidateQueries();
}

export function SignIn() {
  const [key, setKey] = useState("");
  const submit = useMutation({ mutationFn: signIn });
  return (
    <main className="gate">
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          submit.mutate(key.trim());
        }}
      >
        <Brand />
        <div>
          <h1>Sign in</h1>
          <p className="muted">This server asks for a key. It is kept until you close this tab.</p>
        </div>
        <Field label="API key" hint="Ask the server’s owner for one.">
          <input
            className="input"
            type="password"
            autoComplete="current-password"
            autoFocus
            required
            value={key}
            onChange={(event) => setKey(event.target.value)}
          />
        </Field>
        <ErrorNotice error={submit.error} />
        <Button type="submit" tone="primary" busy={submit.isPending}>
          Sign in
        </Button>
      </form>
    </main>
  );
}
