import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, CircleCheck, Info, TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "../api/http";
import { plainly } from "../lib/plainly";
import { Button } from "./Button";

type Tone = "good" | "warn" | "bad" | "info";
const ICONS = { good: CircleCheck, warn: TriangleAlert, bad: CircleAlert, info: Info };

export function Notice({ tone, children }: { tone?: Tone; children: ReactNode }) {
  const Icon = ICONS[tone ?? "info"];
  return (
    <div className={`notice ${tone ?? ""}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div className="grow">{children}</div>
    </div>
  );
}

export function ErrorNotice({ error }: { error: Error | null }) {
  return error && <Notice tone="bad">{plainly(error.message)}</Notice>;
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  actions?: ReactNode;
}

export function Empty({ icon: Icon, title, children, actions }: EmptyProps) {
  return (
    <div className="empty">
      <span className="glyph large">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {actions && <div className="row wrap">{actions}</div>}
    </div>
  );
}

export function Loading() {
  return (
    <div className="skeleton" role="status" aria-label="Loading">
      {Array.from({ length: 6 }, (_, index) => (
        <i key={index} />
      ))}
    </div>
  );
}

export function Failed({ error, retry }: { error: Error; retry: () => void }) {
  return (
    <div className="empty" role="alert">
      <span className="glyph large bad">
        <CircleAlert />
      </span>
      <h2>This couldn’t be loaded</h2>
      <p>{plainly(error.message)}</p>
      <div className="row">
        <Button onClick={retry}>Try again</Button>
      </div>
    </div>
  );
}

interface LoadedProps<T> {
  query: Pick<UseQueryResult<T>, "data" | "error"> & { refetch: () => unknown };
  children: (data: T) => ReactNode;
}

/** Shows a query's data, or else that it is loading or has failed. Data that could not be refreshed says so. */
export function Loaded<T>({ query, children }: LoadedProps<T>) {
  const isGone = query.error instanceof ApiError && query.error.status === 404;
  if (query.data === undefined || isGone) {
    return query.error ? <Failed error={query.error} retry={() => query.refetch()} /> : <Loading />;
  }
  return (
    <>
      <ErrorNotice error={query.error} />
      {children(query.data)}
    </>
  );
}
