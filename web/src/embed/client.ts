import { lines } from "../../client/src/lines";
import { ownOffset } from "../lib/format";

export interface Address {
  server: string;
  flow: string;
}

export interface Turn {
  mine: boolean;
  text: string;
}

const UNREACHABLE = "The chat can’t be reached just now. Please try again later.";
const FOR_VISITORS: Record<number, string> = {
  413: "That message is too long. Please shorten it.",
  429: "There have been too many messages. Please try again later.",
};
const url = ({ server, flow }: Address, route: string) => `${server}api/v1/${route}/${encodeURIComponent(flow)}`;

/** The owner's greeting, if the flow has one. A failure shows when the visitor sends a message. */
export async function welcomeMessage(address: Address): Promise<string | undefined> {
  const settings = await fetch(url(address, "public-chatbotConfig"), { credentials: "omit" })
    .then((response) => response.json())
    .catch(() => null);
  return typeof settings?.welcomeMessage === "string" ? settings.welcomeMessage : undefined;
}

/** The visitor gets a plain sentence, and the site's developer the reason, in the console. */
function failure(reason: unknown, status = 0): Error {
  console.warn(`Erstwhile: ${reason}`);
  return new Error(FOR_VISITORS[status] ?? UNREACHABLE);
}

async function post(address: Address, route: string, body: object, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(url(address, route), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    credentials: "omit",
    signal,
  }).catch((error) => {
    if (signal?.aborted) throw error;
    throw failure(`is the flow "${address.flow}" public, with ${location.origin} among its allowed sites?`);
  });
  if (!response.ok) throw failure((await response.json().catch(() => null))?.message, response.status);
  return response;
}

export async function earlierTurns(address: Address, chatId: string): Promise<Turn[]> {
  const messages: { role: string; content: string }[] = await (
    await post(address, "public-history", { chatId })
  ).json();
  return messages.map(({ role, content }) => ({ mine: role === "userMessage", text: content }));
}

/** The reply, in pieces. It throws a sentence for the visitor if the reply fails or is cut short. */
export async function* reply(address: Address, chatId: string, question: string, signal: AbortSignal) {
  const body = { question, chatId, streaming: true, timezone: ownOffset() };
  const response = await post(address, "prediction", body, signal);
  let problem: unknown = "the reply was cut short.";
  try {
    for await (const line of lines(response)) {
      if (!line.startsWith("data:")) continue;
      const { event, data } = JSON.parse(line.slice("data:".length));
      if (event === "error") throw data;
      if (event === "token") yield String(data);
      if (event === "end") problem = null;
    }
  } catch (error) {
    if (signal.aborted) throw error;
    problem = error;
  }
  if (problem) throw failure(problem);
}
