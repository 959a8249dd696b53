import { BookOpen, Contrast, KeyRound, LogOut, Scale } from "lucide-react";
import { apiKey } from "../api/http";
import { keyName, reach } from "../keys/wording";
import { href, useRoute, type Params } from "../lib/route";
import { IconButton } from "../ui/Button";
import { PAGES } from "./pages";
import { forgetChoices } from "./people";
import { ScopePicker } from "./ScopePicker";
import { useSession } from "./session";
import { switchTheme } from "./theme";

export function Brand({ params }: { params?: Params }) {
  return (
    <a className="brand" href={href("", params)}>
      <img src="favicon.svg" alt="" width={26} height={26} />
      <span className="roomy">Erstwhile</span>
    </a>
  );
}

function signOut() {
  apiKey.set(null);
  forgetChoices();
  // Loading the page anew drops all that this tab has seen.
  location.replace(location.pathname);
}

export function Sidebar() {
  const { page, params } = useRoute();
  const { me } = useSession();
  const { flow, visitors, namespace, user } = params;
  const kept = { flow, visitors, namespace, user };
  const key = me.key && keyName(me.key, me.key_name);
  return (
    <header className="sidebar">
      <Brand params={kept} />
      <nav aria-label="Pages">
        {PAGES.map(({ path, title, icon: Icon }) => (
          <a key={path} href={href(path, kept)} aria-current={path === page ? "page" : undefined}>
            <Icon />
            {title}
          </a>
        ))}
      </nav>
      <div className="sidebar-foot">
        <ScopePicker />
        <a
          className="signed-in"
          href={href("keys", kept)}
          aria-label={key ? `Keys. Signed in with ${key}` : "Keys"}
          aria-current={page === "keys" ? "page" : undefined}
        >
          <KeyRound />
          <span>
            <span className="clip">{key ?? "Keys"}</span>
            <span className="hint clip">
              {key ? `${reach(me)}${me.read_only ? ", read-only" : ""}` : "None is needed yet"}
            </span>
          </span>
        </a>
        <div className="row">
          <IconButton icon={Contrast} label="Switch between light and dark" onClick={switchTheme} />
          <a
            className="button quiet icon wide-only"
            href="docs"
            target="_blank"
            title="API reference"
            aria-label="API reference"
          >
            <BookOpen />
          </a>
          <a
            className="button quiet icon wide-only"
            href="licenses.txt"
            target="_blank"
            title="Licences"
            aria-label="Licences"
          >
            <Scale />
          </a>
          {apiKey.get() && <IconButton icon={LogOut} label="Sign out" onClick={signOut} />}
          <span className="version hint">v{me.version}</span>
        </div>
      </div>
    </header>
  );
}
