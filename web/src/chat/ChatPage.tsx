import { ArrowRight, MessageCircle, SquarePen } from "lucide-react";
import { useMemo } from "react";
import { useGet } from "../api/cache";
import type { Statistics } from "../api/types";
import { counted, shortened } from "../lib/format";
import { randomId } from "../lib/ids";
import { amend, go, href, useRoute } from "../lib/route";
import { useFacts } from "../memory/useFacts";
import { PersonPicker } from "../shell/PersonPicker";
import { useChosenUser, useScope, useSession, type Person } from "../shell/session";
import { Button } from "../ui/Button";
import { Empty, Loaded } from "../ui/States";
import { Changes } from "./Changes";
import { Chat } from "./Chat";
import { suggestionsFor } from "./suggestions";

export function ChatPage() {
  const scope = useScope();
  const user = useChosenUser(scope);
  if (!scope.flow || scope.visitors) {
    return (
      <Empty
        icon={MessageCircle}
        title="There is no chat here"
        actions={
          <a className="button" href={href("conversations", scope)}>
            Read the conversations
          </a>
        }
      >
        {scope.visitors
          ? "Only a visitor writes in a visitor’s conversation."
          : "A chat runs through a flow, and this namespace has none."}
      </Empty>
    );
  }
  return <Loaded query={user}>{(id) => <ChatWith person={{ ...scope, user: id ?? "me" }} />}</Loaded>;
}

function ChatWith({ person }: { person: Person }) {
  const { user, ...scope } = person;
  const { chat } = useRoute().params;
  // A new id is made whenever the address names no chat. The address takes it once there is something to reload.
  const conversation = useMemo(() => chat ?? randomId(), [chat, user, scope.flow]);
  const mayEdit = useSession().me.scope === "admin";
  const facts = useFacts(person);
  const suggestions = facts.data ? suggestionsFor(facts.data.items) : [];
  return (
    <div className="chat-page">
      <div className="chat-column">
        <div className="toolbar">
          <h1 className="grow">Chat</h1>
          <PersonPicker scope={scope} value={user} onChange={(user) => go("", { ...scope, user })} />
          <Button icon={SquarePen} disabled={!chat} onClick={() => go("", person)}>
            New chat
          </Button>
        </div>
        <Chat
          key={conversation}
          person={person}
          conversation={conversation}
          resumed={!!chat}
          onAnswered={() => amend({ user, chat: conversation })}
          suggestions={suggestions}
          quotingHint={
            mayEdit && (
              <p className="hint quoting">
                These replies quote memory.{" "}
                <a href={href("flows", { ...person, edit: scope.flow, node: "model" })}>Connect a model</a> to have them
                written.
              </p>
            )
          }
          welcome={(ask) => <Welcome person={person} suggestions={suggestions} ask={ask} />}
        />
      </div>
      <aside className="changes" aria-label="What is remembered">
        <Loaded query={facts}>{({ items }) => <Changes person={person} facts={items} />}</Loaded>
      </aside>
    </div>
  );
}

function Welcome({
  person,
  suggestions,
  ask,
}: {
  person: Person;
  suggestions: string[];
  ask: (question: string) => void;
}) {
  const stats = useGet<Statistics>("stats", person).data;
  const name = shortened(person.user, 24);
  return (
    <div className="welcome">
      <h2>
        Memory that knows what is true <em>now</em>
      </h2>
      <p className="muted">
        {stats?.messages ? (
          <>
            This is a new chat as <strong>{name}</strong>, who has {counted(stats.messages, "message")} in{" "}
            {counted(stats.conversations, "earlier conversation")}. Ask about any of it, and see the dated sources of
            the answer.
          </>
        ) : (
          stats && (
            <>
              Nothing is remembered about <strong>{name}</strong> yet. Say something, change your mind, then ask about
              it in a new chat. Or <a href={href("import", person)}>import an export</a>.
            </>
          )
        )}
      </p>
      <div className="suggestions">
        {suggestions.map((question) => (
          <button key={question} className="card" onClick={() => ask(question)}>
            {question}
            <ArrowRight />
          </button>
        ))}
      </div>
    </div>
  );
}
