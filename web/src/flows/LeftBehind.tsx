import { useState } from "react";
import { changed, useGet } from "../api/cache";
import { call } from "../api/http";
import type { LeftBehind as Place, Moved } from "../api/types";
import { counted } from "../lib/format";
import { plainly } from "../lib/plainly";
import { FormDialog } from "../ui/Dialog";
import { ErrorNotice, Notice } from "../ui/States";
import { toast } from "../ui/Toasts";

const size = ({ people, messages }: Moved) =>
  `${counted(messages, "message")} of ${counted(people, "person", "people")}`;

/** Offers to move the chats that are still in a store which the flow used before. */
export function LeftBehind({ flow }: { flow: string }) {
  const places = useGet<{ items: Place[] }>(`flows/${flow}/left-behind`);
  const [moving, setMoving] = useState<Place | null>(null);

  async function move({ store }: Place) {
    const moved = await call<Moved>("POST", `flows/${flow}/move`, { query: { store } }).finally(changed);
    toast(`Moved ${size(moved)}.`);
  }

  return (
    <>
      <ErrorNotice error={places.error} />
      {places.data?.items.map((place) => (
        <Notice key={place.store} tone="warn">
          {place.problem ? (
            `Earlier chats may be in ${place.label}, which can’t be read. ${plainly(place.problem)}`
          ) : (
            <>
              This flow no longer sees {size(place)}, in {place.label}.{" "}
              <button className="link" onClick={() => setMoving(place)}>
                Move them here
              </button>
            </>
          )}
        </Notice>
      ))}
      {moving && (
        <FormDialog
          title="Move the earlier chats?"
          action="Move"
          onSubmit={() => move(moving)}
          onClose={() => setMoving(null)}
        >
          <p className="muted">
            This takes {size(moving)}, with their facts, out of {moving.label} and into the store that the flow uses
            now. Each person leaves the old store only once the new one holds them.
          </p>
          {moving.shared && (
            <Notice tone="warn">Programs that name no flow use these people too, and will no longer find them.</Notice>
          )}
        </FormDialog>
      )}
    </>
  );
}
