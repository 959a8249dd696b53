import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { cache, changed, useGet } from "../api/cache";
import { stream } from "../api/http";
import { keepSent } from "../api/sent";
import type { ChatReply, Message } from "../api/types";
import { ownOffset } from "../lib/format";
import type { Person } from "../shell/session";

export const SHOWN_MESSAGES = 200;

/** One conversation's stored messages, and the turn that is under way. `resumed` is false for a new chat. */
export function useChat(person: Person, conversation: string, resumed: boolean, space?: string) {
  const query = { ...person, conversation, last: SHOWN_MESSAGES };
  const history = useGet<{ items: Message[] }>("history", query, { enabled: resumed });
  const [pending, setPending] = useState<{ question: string; reply: string } | null>(null);
  const running = useRef<AbortController>(null);
  const stop = () => running.current?.abort();
  useEffect(() => stop, []);

  const turn = useMutation({
    mutationFn(question: string) {
      running.current = new AbortController();
      setPending({ question, reply: "" });
      const request = {
        query: { ...person, space },
        body: { text: question, conversation, stream: true, timezone: ownOffset() },
        signal: running.current.signal,
      };
      return stream<ChatReply>("chat", request, {
        token: ({ text }: { text: string }) => setPending((so) => so && { ...so, reply: so.reply + text }),
      });
    },
    onSuccess({ question, message, context, prompt, text }) {
      keepSent(message.id, { context, prompt, text });
      cache.setQueryData(["history", query], { items: [...(history.data?.items ?? []), question, message] });
    },
    onSettled() {
      setPending(null);
      void changed();
    },
  });

  const stopped = turn.error?.name === "AbortError";
  return { history, pending, ask: turn.mutateAsync, stop, stopped, error: stopped ? null : turn.error };
}
