import { useMutation } from "@tanstack/react-query";
import { RefreshCw } from "lucide-react";
import { cache, useGet } from "../api/cache";
import { call } from "../api/http";
import type { StoredSummary } from "../api/types";
import type { Owner } from "../shell/session";
import { Button } from "../ui/Button";
import { ErrorNotice } from "../ui/States";

/** The summary of a conversation or, with none, of the person. */
export function SummaryCard({ person, conversation }: { person: Owner; conversation?: string }) {
  const query = { ...person, conversation };
  const summary = useGet<StoredSummary>("summary", query);
  const update = useMutation({
    mutationFn: () => call<StoredSummary>("POST", "summary", { query }),
    onSuccess: (fresh) => cache.setQueryData(["summary", query], fresh),
  });
  if (!summary.data?.text && !summary.data?.lags) return <ErrorNotice error={summary.error} />;
  const { text, lags } = summary.data;
  return (
    <section className="summary" aria-label="Summary">
      <div className="grow">
        <h2 className="eyebrow">Summary{lags && text && " · behind the latest messages"}</h2>
        <p className={text ? "lines" : "muted"} dir="auto">
          {text || "None has been written yet."}
        </p>
        <ErrorNotice error={update.error} />
      </div>
      {lags && (
        <Button tone="quiet" icon={RefreshCw} busy={update.isPending} onClick={() => update.mutate()}>
          {text ? "Update" : "Summarise"}
        </Button>
      )}
    </section>
  );
}
