import { useGet } from "../api/cache";
import type { PageStr } from "../api/types";
import { go, useRoute } from "../lib/route";
import { Field } from "../ui/Field";
import { useScope, useSession, type Scope } from "./session";

/** Chooses whose memory the pages show: a flow's, its visitors', or that of a namespace that has no flow. */
export function ScopePicker() {
  const { me, flows } = useSession();
  const { page } = useRoute();
  const chosen = JSON.stringify(useScope());
  const namespaces = useGet<PageStr>("namespaces", { limit: 1000 }, { enabled: !me.user }).data?.items ?? [];

  const choices = new Map<string, string>();
  const offer = (scope: Scope, label: string) => choices.set(JSON.stringify(scope), label);
  for (const { id, name, namespace, access } of flows) {
    offer({ flow: id }, name || id);
    if (!me.user && (access.public || namespaces.includes(`${namespace}/visitors`))) {
      offer({ flow: id, visitors: "true" }, `${name || id} (visitors)`);
    }
  }
  for (const namespace of namespaces) {
    if (!flows.some((flow) => [flow.namespace, `${flow.namespace}/visitors`].includes(namespace)))
      offer({ namespace }, namespace);
  }
  if (!choices.has(chosen)) choices.set(chosen, Object.values(JSON.parse(chosen) as Scope)[0] ?? me.namespace ?? "");

  return (
    <Field label="Flow or namespace">
      <select className="input" value={chosen} onChange={(event) => go(page, JSON.parse(event.target.value))}>
        {[...choices].map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
    </Field>
  );
}
