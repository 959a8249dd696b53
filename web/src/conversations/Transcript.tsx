import { ArrowDownToLine, ArrowUpToLine, MessagesSquare } from "lucide-react";
import { Fragment, useLayoutEffect, useRef, useState } from "react";
import type { Query } from "../api/http";
import type { Message } from "../api/types";
import { day } from "../lib/format";
import type { Owner } from "../shell/session";
import { Button } from "../ui/Button";
import { Empty, Loaded } from "../ui/States";
import { MessageView } from "./MessageView";
import { useStretch, type Place } from "./useStretch";

interface Props {
  person: Owner;
  conversation: string;
  marked?: Message;
  wanted?: Query;
}

export function Transcript(props: Props) {
  const [start, setStart] = useState<Place>(props.marked ? { around: props.marked.sequence } : { before: null });
  return <Stretch key={JSON.stringify(start)} {...props} start={start} jump={setStart} />;
}

function Stretch({
  person,
  conversation,
  marked,
  wanted,
  start,
  jump,
}: Props & { start: Place; jump: (place: Place) => void }) {
  const stretch = useStretch({ ...person, conversation, ...wanted }, start);
  const messages = stretch.data?.pages.flatMap((page) => page.messages) ?? [];
  const box = useRef<HTMLDivElement>(null);
  const held = useRef<{ element: Element; top: number }>(null);

  useLayoutEffect(() => {
    const scroller = box.current!;
    if ("around" in start) scroller.querySelector(".marked")?.scrollIntoView({ block: "center" });
    else if ("before" in start && stretch.hasPreviousPage) scroller.scrollTop = scroller.scrollHeight;
  }, [stretch.isPending]);

  // Keeps the message that was being read in its place, while others come and go around it.
  useLayoutEffect(() => {
    if (held.current) box.current!.scrollTop += held.current.element.getBoundingClientRect().top - held.current.top;
    held.current = null;
  }, [stretch.data]);

  function extend(index: 0 | -1, fetch: () => unknown) {
    const element = [...box.current!.querySelectorAll("article")].at(index)!;
    held.current = { element, top: element.getBoundingClientRect().top };
    fetch();
  }

  return (
    <div className="transcript" ref={box} tabIndex={0} role="group" aria-label="Messages">
      <Loaded query={stretch}>
        {() => (
          <>
            {stretch.hasPreviousPage && (
              <div className="more">
                <Button busy={stretch.isFetchingPreviousPage} onClick={() => extend(0, stretch.fetchPreviousPage)}>
                  Earlier messages
                </Button>
                <Button tone="quiet" icon={ArrowUpToLine} onClick={() => jump({ after: null })}>
                  Go to the start
                </Button>
              </div>
            )}
            {messages.map((message, index) => (
              <Fragment key={message.id}>
                {(index === 0 || day(message.at) !== day(messages[index - 1]!.at)) && (
                  <h3 className="day">{day(message.at)}</h3>
                )}
                <MessageView person={person} message={message} marked={message.id === marked?.id} />
              </Fragment>
            ))}
            {!messages.length && (
              <Empty icon={MessagesSquare} title="There are no messages here">
                They may have been deleted, or have expired.
              </Empty>
            )}
            {stretch.hasNextPage && (
              <div className="more">
                <Button busy={stretch.isFetchingNextPage} onClick={() => extend(-1, stretch.fetchNextPage)}>
                  Later messages
                </Button>
                <Button tone="quiet" icon={ArrowDownToLine} onClick={() => jump({ before: null })}>
                  Go to the end
                </Button>
              </div>
            )}
          </>
        )}
      </Loaded>
    </div>
  );
}
