import { useInfiniteQuery } from "@tanstack/react-query";
import { MessagesSquare, SearchX } from "lucide-react";
import { memo, useEffect } from "react";
import { get } from "../api/http";
import type { PageUsersConversation, UsersConversation } from "../api/types";
import { counted, day } from "../lib/format";
import { useInView } from "../lib/hooks";
import { href, useRoute } from "../lib/route";
import type { Owner } from "../shell/session";
import { Button } from "../ui/Button";
import { Empty, Loaded } from "../ui/States";
import { clearFilters } from "./FilterBar";
import { FILTER_NAMES, wantedOf } from "./filters";
import { titleOf } from "./titles";

const PAGE = 40;

export function ConversationList({ scope, user }: { scope: Owner; user?: string }) {
  const { params } = useRoute();
  const query = { ...scope, user, contains: params.q?.trim(), ...wantedOf(params), limit: PAGE };
  const list = useInfiniteQuery({
    queryKey: ["conversation pages", query],
    queryFn: ({ pageParam, signal }) =>
      get<PageUsersConversation>("conversations", { ...query, after: pageParam }, signal),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.next,
  });
  return (
    <Loaded query={list}>
      {({ pages }) => {
        const items = pages.flatMap((page) => page.items);
        return (
          <>
            {query.contains && items.length > 0 && <h2 className="eyebrow">Matching titles and ids</h2>}
            <ul aria-label="Conversations found">
              {items.map((item) => (
                <Row
                  key={JSON.stringify([item.user, item.id])}
                  item={item}
                  link={href("conversations", {
                    ...params,
                    of: user || scope.space ? undefined : item.user,
                    conversation: item.id,
                    message: item.match?.id,
                  })}
                  current={item.id === params.conversation && item.user === (scope.space ?? params.of ?? user)}
                />
              ))}
            </ul>
            {list.hasNextPage ? (
              <More key={pages.length} busy={list.isFetching} failed={list.isError} load={list.fetchNextPage} />
            ) : (
              !items.length &&
              !query.contains && (
                <NoneFound scope={scope} narrowed={!!params.user || FILTER_NAMES.some((name) => params[name])} />
              )
            )}
          </>
        );
      }}
    </Loaded>
  );
}

/** Loads the next page on coming into view. A filtered page can be empty, and then this stays in view and goes on. */
function More({ busy, failed, load }: { busy: boolean; failed: boolean; load: () => unknown }) {
  const [watch, inView] = useInView();
  useEffect(() => {
    if (inView && !busy && !failed) load();
  }, [inView, busy, failed, load]);
  return (
    <div className="more" ref={watch}>
      <Button tone="quiet" busy={busy} onClick={() => load()}>
        Load more
      </Button>
    </div>
  );
}

function NoneFound({ scope, narrowed }: { scope: Owner; narrowed: boolean }) {
  return narrowed ? (
    <Empty
      icon={SearchX}
      title="No conversation matches"
      actions={<Button onClick={() => clearFilters("user")}>Show all</Button>}
    />
  ) : (
    <Empty
      icon={MessagesSquare}
      title="No conversations yet"
      actions={
        !scope.space && (
          <a className="button" href={href("import", scope)}>
            Import an export
          </a>
        )
      }
    >
      Every chat, through the API or in this app, is kept here.
    </Empty>
  );
}

const Row = memo(function Row({ item, link, current }: { item: UsersConversation; link: string; current: boolean }) {
  const title = titleOf(item.id, item);
  const words = item.match?.preview ?? item.preview;
  const detail = words === title ? item.id : words;
  const [topic] =
    Object.entries(item.tags.topic ?? {})
      .filter(([name]) => name !== "other")
      .toSorted((a, b) => b[1] - a[1])[0] ?? [];
  return (
    <li>
      <a className="result" href={link} aria-current={current || undefined}>
        <span className="row">
          <strong className="grow clip">{title}</strong>
          <span className="hint nowrap">{day(item.match ? item.match.at : item.last_at)}</span>
        </span>
        <span className="clip muted preview">{detail}</span>
        <span className="row hint">
          <span className="clip">{item.user}</span>
          <span className="nowrap">· {counted(item.messages, "message")}</span>
          {topic && <span className="badge">{topic}</span>}
        </span>
      </a>
    </li>
  );
});
