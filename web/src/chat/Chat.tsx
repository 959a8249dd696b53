import { ArrowUp, Square } from "lucide-react";
import { useLayoutEffect, useRef, type KeyboardEvent, type ReactNode } from "react";
import { textOf } from "../api/content";
import { useSent } from "../api/sent";
import { useKept } from "../lib/kept";
import { href } from "../lib/route";
import type { Person } from "../shell/session";
import { Button } from "../ui/Button";
import { Markdown } from "../ui/Markdown";
import { ErrorNotice, Loading, Notice } from "../ui/States";
import "./chat.css";
import { followUps } from "./suggestions";
import { SHOWN_MESSAGES, useChat } from "./useChat";
import { Why } from "./Why";

interface Props {
  person: Person;
  conversation: string;
  /** Unsent words stay under this name, whoever is chosen meanwhile. */
  draftName: string;
  /** The space that the person's messages are shared with, and what chooses it. */
  space?: string;
  sharing?: ReactNode;
  /** Whether the conversation has messages, which `onAnswered` tells the owner. */
  resumed: boolean;
  onAnswered: () => void;
  welcome: (ask: (question: string) => void) => ReactNode;
  suggestions?: string[];
  /** Shown while replies only quote memory, for want of an LLM. */
  quotingHint?: ReactNode;
}

export function Chat(props: Props) {
  const { person, conversation, draftName, resumed, onAnswered, welcome, suggestions = [], quotingHint } = props;
  const chat = useChat(person, conversation, resumed, props.space);
  const sent = useSent();
  const [draft, setDraft] = useKept(["message", draftName], "");
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const input = useRef<HTMLTextAreaElement>(null);
  const messages = chat.history.data?.items ?? [];
  const begun = messages.length > 0 || !!chat.pending;

  useLayoutEffect(() => {
    if (following.current && begun) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  }, [begun, messages.length, chat.pending]);

  function ask(question: string) {
    if (chat.pending || !question.trim()) return;
    following.current = true;
    if (question === draft) setDraft("");
    if (matchMedia("(pointer: fine)").matches) input.current?.focus();
    // A turn that fails is not stored, so its words go back in the box. `chat.error` tells why.
    chat.ask(question).then(onAnswered, () => setDraft((typed) => typed || question));
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    ask(draft);
  }

  const unasked = followUps(
    suggestions,
    messages.map(({ content }) => content),
  );
  const quotes = !!messages.at(-1)?.metadata.quoted_from_memory;
  return (
    <section className="chat" aria-label="Chat">
      <div
        className="chat-scroll"
        ref={scroller}
        onScroll={({ currentTarget: box }) =>
          (following.current = box.scrollHeight - box.scrollTop - box.clientHeight < 60)
        }
      >
        {!begun && (chat.history.isLoading ? <Loading /> : welcome(ask))}
        <div className="chat-log" role="log" aria-busy={!!chat.pending} hidden={!begun}>
          {messages.length >= SHOWN_MESSAGES && (
            <a href={href("conversations", { ...person, conversation })}>Read the earlier messages</a>
          )}
          {messages.map((message) => (
            <article key={message.id} className={message.role === "user" ? "asked" : "answered"}>
              <Markdown text={sent.get(message.id)?.text ?? textOf(message.content)} whole={message.role !== "user"} />
              {typeof message.metadata.shared_with === "string" && (
                <p className="hint">Shared with {message.metadata.shared_with}</p>
              )}
              <Why person={person} message={message} />
            </article>
          ))}
          {chat.pending && (
            <>
              <article className="asked">
                <Markdown text={chat.pending.question} />
              </article>
              <article className="answered">
                <Markdown text={chat.pending.reply} whole />
                <span className="typing" role="img" aria-label="Writing" />
              </article>
            </>
          )}
        </div>
      </div>
      <div className="chat-foot">
        <ErrorNotice error={chat.error ?? chat.history.error} />
        {chat.stopped && <Notice>Stopped before the reply ended.</Notice>}
        {begun && unasked.length > 0 && (
          <div className="chips">
            {unasked.map((question) => (
              <button key={question} disabled={!!chat.pending} onClick={() => ask(question)}>
                {question}
              </button>
            ))}
          </div>
        )}
        {props.sharing}
        <div className="composer">
          <textarea
            ref={input}
            rows={1}
            dir="auto"
            aria-label="Message"
            placeholder="Ask, or tell it something new"
            value={draft}
            onChange={(event) => setDraft(event.target.value)}
            onKeyDown={onKeyDown}
          />
          {chat.pending ? (
            <Button className="icon" icon={Square} aria-label="Stop" onClick={chat.stop} />
          ) : (
            <Button
              className="icon"
              tone="primary"
              icon={ArrowUp}
              aria-label="Send"
              disabled={!draft.trim()}
              onClick={() => ask(draft)}
            />
          )}
        </div>
        {quotes && quotingHint}
      </div>
    </section>
  );
}
