import { useMutation } from "@tanstack/react-query";
import { Cable, PlugZap, Trash2 } from "lucide-react";
import type { Dispatch, SetStateAction } from "react";
import { call } from "../api/http";
import type { Checked, Node as NodeKind, Option } from "../api/types";
import { capitalised } from "../lib/format";
import { plainly } from "../lib/plainly";
import { Button, IconButton } from "../ui/Button";
import { ErrorNotice, Notice } from "../ui/States";
import { connected, withWire, withoutSelected, type Draft, type FlowNode, type Options } from "./draft";
import { NodeGlyph } from "./NodeGlyph";
import { OptionField } from "./OptionField";
import { optionProblem } from "./problems";

const TONES = { ok: "good", warning: "warn", failure: "bad" } as const;

export function NodeSettings({
  node,
  draft,
  setDraft,
}: {
  node: FlowNode;
  draft: Draft;
  setDraft: Dispatch<SetStateAction<Draft>>;
}) {
  const { options } = node.data;
  const kind = node.data.kind!;

  function set(name: string, value: Options[string]) {
    const edited = (one: FlowNode) => ({
      ...one,
      data: { ...one.data, options: { ...one.data.options, [name]: value } },
    });
    setDraft((now) => ({ ...now, nodes: now.nodes.map((one) => (one.id === node.id ? edited(one) : one)) }));
  }

  const fields = (list: Option[]) =>
    list.map((option) => (
      <OptionField
        key={option.name}
        option={option}
        value={options[option.name] ?? null}
        onChange={(value) => set(option.name, value)}
      />
    ));
  const advanced = kind.options.filter((option) => option.advanced);
  return (
    <>
      <div className="row">
        <NodeGlyph type={kind.type} />
        <h2 className="grow">{kind.label}</h2>
        <IconButton icon={Trash2} label="Remove the node" onClick={() => setDraft(withoutSelected)} />
      </div>
      <p className="muted">{kind.description}</p>
      {connected(draft, kind.category) !== node && (
        <Button icon={Cable} onClick={() => setDraft((now) => withWire(now, node.id, kind.category))}>
          Connect as the chat’s {kind.category}
        </Button>
      )}
      {fields(kind.options.filter((option) => !option.advanced))}
      {advanced.length > 0 && (
        <details>
          <summary className="muted">More options</summary>
          <div className="stack">{fields(advanced)}</div>
        </details>
      )}
      {kind.category !== "prompt" && <Test key={JSON.stringify(options)} kind={kind} options={options} />}
    </>
  );
}

function Test({ kind, options }: { kind: NodeKind; options: Options }) {
  const body = kind.category === "model" ? { model: options } : { memory: { type: kind.type, options } };
  const test = useMutation({ mutationFn: () => call<Checked>("POST", "connection-test", { body }) });
  const invalid = kind.options.some((option) => optionProblem(option, options[option.name]));
  return (
    <div className="stack tight">
      <Button icon={PlugZap} disabled={invalid} busy={test.isPending} onClick={() => test.mutate()}>
        Test the connection
      </Button>
      <ErrorNotice error={test.error} />
      {test.data?.findings.map(({ level, subject, detail }, index) => (
        <Notice key={index} tone={TONES[level]}>
          <strong>{capitalised(subject)}:</strong> {plainly(detail)}
        </Notice>
      ))}
    </div>
  );
}
