import { useQuery } from "@tanstack/react-query";
import { Compass } from "lucide-react";
import { Suspense, useEffect, useRef } from "react";
import { useGet } from "../api/cache";
import { getAll } from "../api/http";
import type { Flow, Me } from "../api/types";
import { href, useRoute } from "../lib/route";
import { Empty, Failed, Loading } from "../ui/States";
import { Toasts } from "../ui/Toasts";
import { Crash } from "./Crash";
import { KEYS, PAGES } from "./pages";
import { Session } from "./session";
import "./shell.css";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";

export function App() {
  const me = useGet<Me>("me");
  if (me.data) return me.data.keys_required && !me.data.authenticated ? <SignIn /> : <SignedIn me={me.data} />;
  return <div className="gate">{me.error && <Failed error={me.error} retry={me.refetch} />}</div>;
}

function SignedIn({ me }: { me: Me }) {
  const flows = useQuery({ queryKey: ["flows"], queryFn: () => getAll<Flow>("flows") });
  if (!flows.data)
    return <div className="gate">{flows.error && <Failed error={flows.error} retry={flows.refetch} />}</div>;
  return (
    <Session value={{ me, flows: flows.data }}>
      <Shell />
    </Session>
  );
}

function Shell() {
  const { page } = useRoute();
  const main = useRef<HTMLElement>(null);
  const shown = [...PAGES, KEYS].find(({ path }) => path === page);
  useEffect(() => {
    document.title = `${shown?.title ?? "Not found"} · Erstwhile`;
    main.current?.scrollTo(0, 0);
  }, [shown]);
  return (
    <div className="shell">
      <button className="button skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <Sidebar />
      <main ref={main} tabIndex={-1}>
        <Crash key={page}>
          <Suspense fallback={<Loading />}>
            {shown ? (
              <shown.View />
            ) : (
              <Empty
                icon={Compass}
                title="There is no such page"
                actions={
                  <a className="button" href={href("")}>
                    Go to the chat
                  </a>
                }
              />
            )}
          </Suspense>
        </Crash>
      </main>
      <Toasts />
    </div>
  );
}
