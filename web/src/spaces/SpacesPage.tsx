import { useQuery } from "@tanstack/react-query";
import { MessagesSquare, Plus, UsersRound } from "lucide-react";
import { useState } from "react";
import { getAll } from "../api/http";
import { amend, go, href, useRoute } from "../lib/route";
import { Panel, PANELS } from "../memory/Panel";
import { useScope, useSession, type Scope } from "../shell/session";
import { Button } from "../ui/Button";
import { Empty, Loaded } from "../ui/States";
import { Tabs } from "../ui/Tabs";
import { Join, Members } from "./Members";

const { facts, changes, instructions, timeline, blocks } = PANELS;
const TABS = { facts, members: "Members", changes, instructions, timeline, blocks };
type Tab = keyof typeof TABS;

export function SpacesPage() {
  const scope = useScope();
  const { space } = useRoute().params;
  return space ? (
    <Space key={JSON.stringify([scope, space])} scope={scope} space={space} />
  ) : (
    <SpaceList scope={scope} />
  );
}

function SpaceList({ scope }: { scope: Scope }) {
  const { me } = useSession();
  const spaces = useQuery({ queryKey: ["all spaces", scope], queryFn: () => getAll<string>("spaces", scope) });
  const [adding, setAdding] = useState(false);
  return (
    <div className="page narrow">
      <div className="page-header">
        <div>
          <h1>Spaces</h1>
          <p className="muted">Memory that a team, an account or a project shares.</p>
        </div>
        {!me.user && (
          <Button tone="primary" icon={Plus} onClick={() => setAdding(true)}>
            New space
          </Button>
        )}
      </div>
      <Loaded query={spaces}>
        {(names) =>
          names.length ? (
            <ul className="card rows" aria-label="Spaces">
              {names.toSorted().map((space) => (
                <li key={space}>
                  <a className="row" href={href("spaces", { ...scope, space })}>
                    <span className="glyph good">
                      <UsersRound />
                    </span>
                    <strong className="clip">{space}</strong>
                  </a>
                </li>
              ))}
            </ul>
          ) : (
            <Empty icon={UsersRound} title={me.user ? "You are in no space" : "No spaces yet"}>
              What one member shares in a space, the others’ replies know too. Their own memory stays private.
            </Empty>
          )
        }
      </Loaded>
      {adding && (
        <Join
          scope={scope}
          taken={spaces.data}
          onJoined={(space) => go("spaces", { ...scope, space, tab: "members" })}
          onClose={() => setAdding(false)}
        />
      )}
    </div>
  );
}

/** As the application uses it. A person's own key makes each call that member's. */
function Space({ scope, space }: { scope: Scope; space: string }) {
  const { params } = useRoute();
  const tab = params.tab && Object.hasOwn(TABS, params.tab) ? (params.tab as Tab) : "facts";
  return (
    <div className="page">
      <div className="page-header">
        <div>
          <h1 className="clip">{space}</h1>
          <p className="muted">
            One of the <a href={href("spaces", scope)}>spaces</a>: what its members have shared, and who said it.
          </p>
        </div>
        <a className="button" href={href("conversations", { ...scope, space })}>
          <MessagesSquare />
          Its conversations
        </a>
      </div>
      <Tabs label="Space" tabs={TABS} value={tab} onChange={(tab) => amend({ tab })} />
      <div className="stack" role="tabpanel" aria-label={TABS[tab]}>
        {tab === "members" ? (
          <Members scope={scope} space={space} />
        ) : (
          <Panel name={tab} person={{ ...scope, space }} />
        )}
      </div>
    </div>
  );
}
