import { BookUser } from "lucide-react";
import { amend, go, href, useRoute } from "../lib/route";
import { ChoosePerson, NewPerson } from "../shell/ChoosePerson";
import { rememberChoice } from "../shell/people";
import { PersonPicker } from "../shell/PersonPicker";
import { useChosenUser, useScope, type Scope } from "../shell/session";
import { Empty, Loaded } from "../ui/States";
import { Tabs } from "../ui/Tabs";
import { Panel, PANELS } from "./Panel";
import { Privacy } from "./Privacy";

const TABS = { ...PANELS, privacy: "Privacy" };
type Tab = keyof typeof TABS;

export function MemoryPage() {
  const scope = useScope();
  const user = useChosenUser(scope);
  const { params } = useRoute();
  const tab = params.tab && Object.hasOwn(TABS, params.tab) ? (params.tab as Tab) : "facts";

  function choose(user: string) {
    rememberChoice(scope, user);
    go("memory", { ...scope, user, tab });
  }

  return (
    <div className="page">
      <div className="page-header">
        <div>
          <h1>Memory</h1>
          <p className="muted">What is known about a person, since when, and in whose words.</p>
        </div>
        <div className="row">
          <div className="grow">
            <PersonPicker scope={scope} value={(!user.isNewcomer && user.data) || ""} onChange={choose} />
          </div>
          {!scope.visitors && <NewPerson scope={scope} onChoose={choose} />}
        </div>
      </div>
      <Loaded query={user}>
        {(id) =>
          user.isNewcomer ? (
            <Nobody scope={scope} />
          ) : id === null ? (
            <ChoosePerson title="Whose memory?" scope={scope} onChoose={choose} />
          ) : (
            <>
              <Tabs label="Memory" tabs={TABS} value={tab} onChange={(tab) => amend({ tab })} />
              <div className="stack" role="tabpanel" aria-label={TABS[tab]} key={JSON.stringify([scope, id])}>
                {tab === "privacy" ? (
                  <Privacy person={{ ...scope, user: id }} />
                ) : (
                  <Panel name={tab} person={{ ...scope, user: id }} />
                )}
              </div>
            </>
          )
        }
      </Loaded>
    </div>
  );
}

function Nobody({ scope }: { scope: Scope }) {
  return (
    <Empty
      icon={BookUser}
      title="Nobody is remembered yet"
      actions={
        <>
          <a className="button primary" href={href("", { flow: scope.flow })}>
            Start a chat
          </a>
          <a className="button" href={href("import", scope)}>
            Import an export
          </a>
        </>
      }
    >
      Facts appear here as people tell about their lives.
    </Empty>
  );
}
