import { UserRound } from "lucide-react";
import { useId, useState, type KeyboardEvent } from "react";
import { useGet } from "../api/cache";
import type { PageStr } from "../api/types";
import { useDebounced } from "../lib/hooks";
import { useSession, type Scope } from "./session";

const MOST_OFFERED = 50;

interface Props {
  scope: Scope;
  value: string;
  /** What choosing nobody is called, where that is allowed. */
  everyone?: string;
  onChange: (user: string) => void;
}

/** Offers the people there are, and takes any other id that is typed. */
export function PersonPicker({ scope, value, everyone, onChange }: Props) {
  const fixed = useSession().me.user;
  const id = useId();
  const [open, setOpen] = useState(false);
  const [typed, setTyped] = useState<string | null>(null);
  const [active, setActive] = useState(-1);
  const query = { ...scope, contains: useDebounced(typed, 150), limit: MOST_OFFERED };
  const users = useGet<PageStr>("users", query, { enabled: open, keepPrevious: true });

  const matching = (users.data?.items ?? []).filter((user) => user.toLowerCase().includes(typed?.toLowerCase() ?? ""));
  const offered = [...(everyone && !typed ? [""] : []), ...matching.toSorted()];
  if (typed && !offered.includes(typed)) offered.push(typed);

  function close(choice: string | null | undefined) {
    if (typeof choice === "string" && choice !== value && (choice || everyone)) onChange(choice);
    setOpen(false);
    setTyped(null);
    setActive(-1);
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      const next = Math.max(0, Math.min(offered.length - 1, active + step));
      setOpen(true);
      setActive(next);
      document.getElementById(`${id}-${next}`)?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter") close(offered[active] ?? typed);
    else if (event.key === "Escape") close(null);
    else return;
    event.preventDefault();
  }

  const expanded = open && offered.length > 0;
  return (
    <div className="picker with-icon">
      <UserRound />
      <input
        className="input"
        role="combobox"
        aria-label="Person"
        aria-expanded={expanded}
        aria-controls={id}
        aria-activedescendant={active < 0 ? undefined : `${id}-${active}`}
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
        disabled={!!fixed}
        placeholder={everyone ?? "A person’s id"}
        value={fixed ?? typed ?? value}
        onFocus={(event) => event.target.select()}
        onClick={() => setOpen(true)}
        onChange={(event) => {
          setTyped(event.target.value);
          setOpen(true);
          setActive(-1);
        }}
        onBlur={() => close(typed)}
        onKeyDown={onKeyDown}
      />
      <ul id={id} role="listbox" aria-label="People" hidden={!expanded} onMouseDown={(event) => event.preventDefault()}>
        {expanded &&
          offered.map((user, index) => (
            <li
              key={user}
              id={`${id}-${index}`}
              className="clip"
              role="option"
              aria-selected={index === active}
              onClick={() => close(user)}
            >
              {!user ? everyone : matching.includes(user) ? user : `Use “${user}”`}
            </li>
          ))}
      </ul>
    </div>
  );
}
