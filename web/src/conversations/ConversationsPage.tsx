import { MessagesSquare } from "lucide-react";
import { useEffect, useRef, type KeyboardEvent } from "react";
import { useGet } from "../api/cache";
import type { Message } from "../api/types";
import { useRoute } from "../lib/route";
import { useScope, useSession, type Owner } from "../shell/session";
import { Empty, Loaded } from "../ui/States";
import { ConversationList } from "./ConversationList";
import "./conversations.css";
import { FilterBar } from "./FilterBar";
import { MessageHits } from "./MessageHits";
import { closeReader, Reader } from "./Reader";

/** `user` narrows the list. `of` is whose conversation is open, where the list is everyone's. With `space`, they are that space's. */
export function ConversationsPage() {
  const { params } = useRoute();
  const { space } = params;
  const scope = { ...useScope(), space };
  const user = useSession().me.user ?? (space ? undefined : params.user);
  const owner = space ? user : (params.of ?? user);
  const open = (owner || space) && (params.conversation || params.message);
  const opened = JSON.stringify([scope, owner, params.conversation, params.message]);
  const reader = useRef<HTMLElement>(null);
  // The list grows as it is tabbed through, so the keyboard would never get past it.
  useEffect(() => {
    if (open) reader.current!.focus();
  }, [open, opened]);

  function onKeyDown({ key, target }: KeyboardEvent) {
    if (key === "Escape" && !(target as Element).closest("dialog")) closeReader();
  }

  return (
    <div className={`conversations ${open ? "reading" : ""}`}>
      <section className="browser" aria-label="Conversations">
        <div className="toolbar">
          <h1>Conversations</h1>
        </div>
        <FilterBar scope={scope} />
        <div className="results">
          {params.q?.trim() && <MessageHits key={params.q} scope={scope} user={user} query={params.q.trim()} />}
          <ConversationList scope={scope} user={user} />
        </div>
      </section>
      <section className="reader" aria-label="Conversation" ref={reader} tabIndex={-1} onKeyDown={onKeyDown}>
        {open ? (
          <Opened
            key={opened}
            person={{ ...scope, user: owner }}
            conversation={params.conversation}
            message={params.message}
          />
        ) : (
          <Empty icon={MessagesSquare} title="Choose a conversation">
            Read it with its summary and tags, export it, or delete it.
          </Empty>
        )}
      </section>
    </div>
  );
}

function Opened({ person, conversation, message }: { person: Owner; conversation?: string; message?: string }) {
  const linked = useGet<Message>("message", { ...person, id: message }, { enabled: !!message });
  if (!message) return <Reader person={person} conversation={conversation!} />;
  return (
    <Loaded query={linked}>
      {(found) => <Reader person={person} conversation={found.conversation} marked={found} />}
    </Loaded>
  );
}
