/** The server's sentences also serve programs and the command line. Here they are put for someone at a page. */
import { capitalised, words } from "./format";

const FOR_PROGRAMMERS = /\berstwhile [a-z]+|pip install|\s--[a-z]|\w\((?:\w+=\w+)?\)|\b[a-z]+_fact\b|\w=(?:True|False)/;
const IN_ITS_PLACE: [RegExp, string][] = [
  [/pip install/, "The server’s owner must install it."],
  [/process_pending|erstwhile worker/, "The server catches up in the background."],
  [/flows release/, "If that store is gone for good, the server’s owner can release it."],
  [/add_fact/, "If it holds now, add it as a new fact."],
  [/correct_fact/, "Correct it or forget it."],
  [/allow-host/, "The server’s owner must allow this address."],
];
const PATH = /^(?:(?:[a-z]\w*\.(?:\d+\.)?)*([a-z]\w*)(?:\.\d+)?: )+(?=[A-Z])/;
const FILE_ENDING = /^(csv|tsv|jsonl?|txt|zip|html?|md|db|sqlite3?|gz)$/;
const FIELD_NAMES: Record<string, string> = {
  k: "Size",
  url: "Base URL",
  top_p: "Top probability",
  allowed_origins: "Allowed sites",
  expires_at: "Expiry",
};

function withoutPath(sentence: string): string {
  const [path, field] = PATH.exec(sentence) ?? [];
  if (!path || !field || FILE_ENDING.test(field)) return sentence;
  const name = FIELD_NAMES[field] ?? capitalised(words(field).replace(/(?<=[a-z])(?=[A-Z])/g, " "));
  const rest = sentence.slice(path.length);
  const subject = /^(Input|String|Value|List|It)(?= )/;
  return subject.test(rest) ? rest.replace(subject, name) : `${name}: ${rest}`;
}

export function plainly(message: string): string {
  const sentences = message.split(/(?<=[.!?]) /).map((sentence) => {
    // A name in quotes is the user's own, whatever it looks like.
    if (!FOR_PROGRAMMERS.test(sentence.replace(/(?<!\w)'[^']*'/g, ""))) return withoutPath(sentence);
    return IN_ITS_PLACE.find(([sign]) => sign.test(sentence))?.[1];
  });
  const said = [...new Set(sentences.filter(Boolean))].join(" ") || message;
  return said
    .replace('use the option "me"', "choose them below")
    .replace(/`(\w+)`/g, (_, name) => `“${words(name)}”`)
    .replaceAll("`", "");
}
