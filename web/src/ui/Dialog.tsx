import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useId, useLayoutEffect, useRef, useState, type ReactNode } from "react";
import { Button, IconButton } from "./Button";
import { Field } from "./Field";
import { ErrorNotice } from "./States";

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** A modal dialog, open for as long as it is rendered. The browser traps the focus, and gives it back. */
export function Dialog({ title, wide, onClose, children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const dialog = element.current!;
    dialog.showModal();
    dialog.querySelector<HTMLElement>("input, textarea, select")?.focus();
    return () => dialog.close();
  }, []);
  return (
    <dialog ref={element} className={wide ? "wide" : ""} aria-labelledby={titleId} onCancel={onClose}>
      <div className="stack">
        <div className="row">
          <h2 className="grow" id={titleId}>
            {title}
          </h2>
          <IconButton icon={X} label="Close" onClick={onClose} />
        </div>
        {children}
      </div>
    </dialog>
  );
}

interface FormProps extends DialogProps {
  action: string;
  danger?: boolean;
  disabled?: boolean;
  /** For a step that another follows. */
  staysOpen?: boolean;
  onSubmit: () => Promise<unknown>;
}

/** A dialog that closes once its action has succeeded, and stays open with the reason if it fails. */
export function FormDialog({ action, danger, disabled, staysOpen, onSubmit, children, ...dialog }: FormProps) {
  const submit = useMutation({ mutationFn: onSubmit, onSuccess: staysOpen ? undefined : dialog.onClose });
  return (
    <Dialog {...dialog}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          submit.mutate();
        }}
      >
        {children}
        <ErrorNotice error={submit.error} />
        <div className="actions">
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button type="submit" tone={danger ? "danger" : "primary"} busy={submit.isPending} disabled={disabled}>
            {action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

/** Asks before something that can't be undone. With `typed`, that text must be typed first. */
export function Confirm({ typed, children, ...form }: FormProps & { typed?: string }) {
  const [text, setText] = useState("");
  return (
    <FormDialog {...form} danger disabled={typed !== undefined && text !== typed}>
      {children}
      {typed !== undefined && (
        <Field label={`Type “${typed}” to confirm`}>
          <input
            className="input"
            autoComplete="off"
            autoCapitalize="off"
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
        </Field>
      )}
    </FormDialog>
  );
}
