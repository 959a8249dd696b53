import { useMutation } from "@tanstack/react-query";
import { ArrowRight, MessageCircle, SquarePen } from "lucide-react";
import { useEffect, useMemo, type ReactNode } from "react";
import { erased, useGet } from "../api/cache";
import { call } from "../api/http";
import type { Statistics } from "../api/types";
import { counted, shortened } from "../lib/format";
import { randomId } from "../lib/ids";
import { amend, go, href, useRoute } from "../lib/route";
import { useFacts } from "../memory/useFacts";
import { ChoosePerson, NewPerson } from "../shell/ChoosePerson";
import { isSample, newSample, rememberChoice } from "../shell/people";
import { PersonPicker } from "../shell/PersonPicker";
import { useChosenUser, useScope, useSession, type Person, type Scope } from "../shell/session";
import { ShareWith } from "../spaces/ShareWith";
import { Button } from "../ui/Button";
import { Empty, ErrorNotice, Loaded, Notice } from "../ui/States";
import { Changes } from "./Changes";
import { Chat } from "./Chat";
import { FOR_A_SAMPLE, questionsFor } from "./suggestions";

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
  return (
    <Loaded query={user}>
      {(id) =>
        id === null ? (
          <>
            <Toolbar scope={scope} user="" />
            <ChoosePerson title="Who is chatting?" scope={scope} onChoose={(user) => go("", { ...scope, user })} />
          </>
        ) : (
          <ChatWith person={{ ...scope, user: id }} />
        )
      }
    </Loaded>
  );
}

function Toolbar({ scope, user, children }: { scope: Scope; user: string; children?: ReactNode }) {
  const choose = (user: string) => go("", { ...scope, user });
  return (
    <div className="toolbar">
      <h1 className="grow">Chat</h1>
      <PersonPicker scope={scope} value={user} onChange={choose} />
      <NewPerson scope={scope} onChoose={choose} />
      {children}
    </div>
  );
}

function ChatWith({ person }: { person: Person }) {
  const { user, ...scope } = person;
  const { chat, space, user: named } = useRoute().params;
  // A new id is made whenever the address names no chat. The address takes it once there is something to reload.
  const conversation = useMemo(() => chat ?? randomId(), [chat, user, scope.flow]);
  useEffect(() => {
    if (named === user) rememberChoice(scope, user);
  }, [named, user, scope.flow]);
  const mayEdit = useSession().me.scope === "admin";
  const facts = useFacts({ ...person, space });
  const suggestions = isSample(user) ? FOR_A_SAMPLE : questionsFor((!space && facts.data?.items) || []);
  return (
    <div className="chat-page">
      <div className="chat-column">
        <Toolbar scope={scope} user={user}>
          <Button icon={SquarePen} disabled={!chat} onClick={() => go("", { ...person, space })}>
            <span className="roomy">New chat</span>
          </Button>
        </Toolbar>
        {isSample(user) && <SampleNotice person={person} />}
        <Chat
          key={conversation}
          person={person}
          conversation={conversation}
          draftName="chat"
          space={space}
          sharing={<ShareWith person={person} space={space} />}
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
        <Loaded query={facts}>{({ items }) => <Changes person={{ ...person, space }} facts={items} />}</Loaded>
      </aside>
    </div>
  );
}

function SampleNotice({ person }: { person: Person }) {
  const leave = useMutation({
    mutationFn: () => call("DELETE", "user", { query: person }).then(() => erased({ user: person.user })),
  });
  return (
    <div className="sample">
      <Notice>
        This is a made-up person, so nothing said here goes into anybody’s memory.{" "}
        <button className="link" onClick={() => leave.mutate()}>
          Erase the example and go back
        </button>
      </Notice>
      <ErrorNotice error={leave.error} />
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
  const { me } = useSession();
  const { space } = useRoute().params;
  const name = shortened(person.user, 24);
  return (
    <div className="welcome">
      <h2>
        Memory that knows what is true <em>now</em>
      </h2>
      <p className="muted">
        {space ? (
          <>
            This is a new chat as <strong>{name}</strong>, in the space <strong>{shortened(space, 24)}</strong>. Tell it
            something that the others should know.
          </>
        ) : stats?.messages ? (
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
        {stats?.messages === 0 && !suggestions.length && !me.user && !space && (
          <button className="card" onClick={() => go("", { ...person, user: newSample() })}>
            Try an example, as a made-up person
            <ArrowRight />
          </button>
        )}
      </div>
    </div>
  );
}
