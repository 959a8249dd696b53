import { useId } from "react";
import { useGet } from "../api/cache";
import type { Option, PageStr } from "../api/types";
import { useSession } from "../shell/session";
import { Check, Field } from "../ui/Field";
import { optionProblem } from "./problems";
import type { Options } from "./draft";

export function OptionField({
  option,
  value,
  onChange,
}: {
  option: Option;
  value: Options[string];
  onChange: (value: Options[string]) => void;
}) {
  const { kind, label, description } = option;
  const listId = useId();
  const enabled = useSession().me.scope === "admin" && kind === "credential";
  const credentials = useGet<PageStr>("credentials", {}, { enabled }).data?.items ?? [];
  if (kind === "boolean") return <Check label={label} hint={description} checked={!!value} onChange={onChange} />;

  const problem = optionProblem(option, value);
  const shared = {
    className: "input",
    value: String(value ?? ""),
    "aria-invalid": !!problem,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  const input = (
    <input
      {...shared}
      list={kind === "credential" ? listId : undefined}
      inputMode={kind === "integer" ? "numeric" : kind === "number" ? "decimal" : kind === "url" ? "url" : undefined}
      placeholder={String(option.default ?? "")}
      autoComplete="off"
      autoCapitalize="off"
      spellCheck={false}
    />
  );
  return (
    <>
      <Field
        label={label}
        hint={
          problem ? (
            <>
              <strong className="problem">
                {label} {problem}.
              </strong>{" "}
              {description}
            </>
          ) : (
            description
          )
        }
      >
        {kind === "multiline" ? (
          <textarea {...shared} rows={9} />
        ) : kind === "choice" ? (
          <select {...shared}>
            {option.choices.map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </select>
        ) : (
          input
        )}
      </Field>
      {kind === "credential" && (
        <datalist id={listId}>
          {credentials.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      )}
    </>
  );
}
