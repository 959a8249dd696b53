import type { ImportReport } from "../api/types";
import { number } from "../lib/format";
import { plainly } from "../lib/plainly";
import { Figures } from "../ui/Figures";
import { Notice } from "../ui/States";

export function Report({ report }: { report: ImportReport }) {
  const others = {
    "Conversations that grow": report.extended,
    "Taken out first": report.replaced,
    "Already stored": report.existing,
    "Erased earlier, left out": report.erased,
    "Changed since, left as is": report.changed,
    People: report.users > 1 ? report.users : 0,
  };
  const values = {
    "New conversations": report.conversations,
    "New messages": report.messages,
    ...Object.fromEntries(Object.entries(others).filter(([, count]) => count)),
  };
  const notes = [...Object.values(report.assumed), ...report.notes].map(plainly);
  const skipped = Object.entries(report.skipped).map(([reason, count]) => `${reason} (${number(count)})`);
  return (
    <>
      <Figures values={values} />
      {skipped.length > 0 && <Notice tone="warn">Left out: {skipped.join(", ")}.</Notice>}
      {notes.length > 0 && (
        <Notice>
          {notes.map((note) => (
            <p key={note}>{note}</p>
          ))}
        </Notice>
      )}
    </>
  );
}
