import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

interface Props extends ComponentProps<"button"> {
  tone?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  busy?: boolean;
}

/** While busy it ignores clicks, but is not `disabled`, which would cost the keyboard its place. */
export function Button({ tone, icon: Icon, busy, onClick, className = "", children, ...rest }: Props) {
  return (
    <button
      type="button"
      className={`button ${tone ?? ""} ${className}`}
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, className = "", ...rest }: Props & { label: string; icon: LucideIcon }) {
  return <Button tone="quiet" className={`icon ${className}`} aria-label={label} title={label} {...rest} />;
}
