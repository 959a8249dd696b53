/** A visitor's conversation, kept in their browser. The random id is their secret: it is all that names their memory. */
import { randomId } from "../lib/ids";
import { stored } from "../lib/storage";
import type { Address } from "./client";

const MOST_TURNS = 200;

export interface Turn {
  mine: boolean;
  text: string;
}
interface Visit {
  chatId: string;
  turns: Turn[];
}

export function visitOf({ server, flow }: Address) {
  const slot = stored("localStorage", `erstwhile.chat:${server}${flow}`);

  // Read anew each time, since another tab may have written.
  function read(): Visit {
    try {
      const { chatId, turns } = JSON.parse(slot.get() ?? "");
      if (typeof chatId === "string" && turns.every((turn: Turn) => typeof turn.text === "string"))
        return { chatId, turns };
    } catch {
      // Nothing is kept yet, or it is damaged. Either way a new conversation begins.
    }
    return { chatId: randomId(), turns: [] };
  }

  return {
    read,
    add(chatId: string, ...turns: Turn[]) {
      slot.set(JSON.stringify({ chatId, turns: [...read().turns, ...turns].slice(-MOST_TURNS) }));
    },
    clear: () => slot.set(null),
  };
}
