import { BookOpen, Contrast, LogOut, Scale } from "lucide-react";
import { apiKey } from "../api/http";
import { href, useRoute } from "../lib/route";
import { IconButton } from "../ui/Button";
import { PAGES } from "./pages";
import { ScopePicker } from "./ScopePicker";
import { useSession } from "./session";
import { switchTheme } from "./theme";

export function Brand() {
  return (
    <a className="brand" href={href("")}>
      <img src="favicon.svg" alt="" width={26} height={26} />
      Erstwhile
    </a>
  );
}

function signOut() {
  apiKey.set(null);
  // Loading the page anew drops all that this tab has seen.
  location.replace(location.pathname);
}

export function Sidebar() {
  const { page, params } = useRoute();
  const { me } = useSession();
  const { flow, visitors, namespace, user } = params;
  return (
    <header className="sidebar">
      <Brand />
      <nav aria-label="Pages">
        {PAGES.map(({ path, title, icon: Icon }) => (
          <a
            key={path}
            href={href(path, { flow, visitors, namespace, user })}
            aria-current={path === page ? "page" : undefined}
          >
            <Icon />
            {title}
          </a>
        ))}
      </nav>
      <div className="sidebar-foot">
        <ScopePicker />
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
