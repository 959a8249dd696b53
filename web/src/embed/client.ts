import { lines } from "../../client/src/lines";

export interface Address {
  server: string;
  flow: string;
}

export interface Turn {
  mine: boolean;
  text: string;
}

const UNREACHABLE = "The chat can’t be reached just now. Please try again later.";
const url = ({ server, flow }: Address, route: string) => `${server}api/v1/${route}/${encodeURIComponent(flow)}`;

/** The owner's greeting, if the flow has one. A failure shows when the visitor sends a message. */
export async function welcomeMessage(address: Address): Promise<string | undefined> {
  const settings = await fetch(url(address, "public-chatbotConfig"), { credentials: "omit" })
    .then((response) => response.json())
    .catch(() => null);
  return typeof settings?.welcomeMessage === "string" ? settings.welcomeMessage : undefined;
}

/** It throws a sentence for the visitor if the request fails. */
async function post(address: Address, route: string, body: object): Promise<Response> {
  const response = await fetch(url(address, route), {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
    credentials: "omit",
  }).catch(() => {
    console.warn(`Erstwhile: is the flow "${address.flow}" public, with ${location.origin} among its allowed sites?`);
    throw new Error(UNREACHABLE);
  });
  if (!response.ok) throw new Error((await response.json().catch(() => null))?.message ?? UNREACHABLE);
  return response;
}

export async function earlierTurns(address: Address, chatId: string): Promise<Turn[]> {
  const messages: { role: string; content: string }[] = await (
    await post(address, "public-history", { chatId })
  ).json();
  return messages.map(({ role, content }) => ({ mine: role === "userMessage", text: content }));
}

/** The reply, in pieces. It throws a sentence for the visitor if the reply fails or is cut short. */
export async function* reply(address: Address, chatId: string, question: string): AsyncGenerator<string> {
  const response = await post(address, "prediction", { question, chatId, streaming: true });
  let ended = false;
  for await (const line of lines(response)) {
    if (!line.startsWith("data:")) continue;
    const { event, data } = JSON.parse(line.slice("data:".length));
    if (event === "error") throw new Error(String(data));
    if (event === "token") yield String(data);
    ended ||= event === "end";
  }
  if (!ended) throw new Error(UNREACHABLE);
}
