import type { Access, Option } from "../api/types";
import { number } from "../lib/format";
import { CHAT, PARTS, connected, type Draft, type FlowNode, type Options } from "./draft";

/** `place` is the id of a node. A problem that is `blocking` must be mended before the flow is saved. */
export interface Problem {
  place: string;
  text: string;
  blocking: boolean;
}

export function optionProblem(option: Option, value: Options[string] | undefined): string | null {
  if (value === null || value === undefined || value === "")
    return option.required && option.default === null ? "is needed" : null;
  const text = String(value);
  if (option.kind === "url" && !/^https?:\/\/\S+$/.test(text.trim())) return "must start with http:// or https://";
  if (option.kind === "credential" && !/^[A-Za-z]\w{0,29}$/.test(text))
    return "takes a short name, never the secret itself";
  if (option.kind !== "integer" && option.kind !== "number") return null;
  if (isNaN(Number(text))) return "must be a number";
  if (option.kind === "integer" && !Number.isInteger(Number(text))) return "must be a whole number";
  if (Number(text) < option.minimum) return `must be at least ${number(option.minimum)}`;
  return Number(text) > option.maximum ? `must be at most ${number(option.maximum)}` : null;
}

function ofNode(draft: Draft, { id: place, data: { kind, options } }: FlowNode): Problem[] {
  if (!kind) return [];
  const edge = draft.edges.find(({ source }) => source === place);
  if (!edge)
    return [
      {
        place,
        blocking: false,
        text: `Not connected, so not used or saved. Drag from its dot to the chat’s ${kind.category} input.`,
      },
    ];
  if (edge.targetHandle !== kind.category) {
    const text = `This is a ${kind.category}, and it is wired to the ${edge.targetHandle} input. Connect it to the ${kind.category} input.`;
    return [{ place, blocking: true, text }];
  }
  return kind.options.flatMap((option) => {
    const problem = optionProblem(option, options[option.name]);
    return problem ? [{ place, blocking: true, text: `${option.label} ${problem}.` }] : [];
  });
}

function ofPrompt(draft: Draft): Problem[] {
  const [prompt, memory] = [connected(draft, "prompt"), connected(draft, "memory")];
  const variable = `{${memory?.data.options.memoryKey || "chat_history"}}`;
  const template = String(prompt?.data.options.template ?? "");
  if (!prompt || !template || template.includes(variable) || template.includes("{chat_history}")) return [];
  return [{ place: prompt.id, blocking: false, text: `There is no ${variable} in it, so memory is added at its end.` }];
}

function ofAccess({ rate_limit, allowed_origins }: Access): string[] {
  const requests = rate_limit?.requests ?? 1;
  const isSite = (line: string) => /^(\*|https?:\/\/[a-z0-9._[\]:-]+\/*)?$/i.test(line.trim());
  return [
    ...(Number.isInteger(requests) && requests >= 1
      ? []
      : ["The limit of requests must be a whole number, 1 or more."]),
    ...(allowed_origins.every(isSite) ? [] : ["An allowed site is written as https://shop.example, with no path."]),
  ];
}

export function problemsOf(draft: Draft): Problem[] {
  const missing = PARTS.filter((part) => !connected(draft, part));
  return [
    ...draft.nodes.flatMap((node) => ofNode(draft, node)),
    ...missing.map((part) => ({
      place: CHAT,
      blocking: true,
      text: `The chat needs a ${part}. Connect one to its ${part} input.`,
    })),
    ...ofAccess(draft.flow.access).map((text) => ({ place: CHAT, blocking: true, text })),
    ...ofPrompt(draft),
  ];
}
