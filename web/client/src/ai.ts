// Memory for Vercel's AI SDK.
import type { LanguageModelMiddleware } from "ai";
import type { TurnMemory } from "../api.js";
import type { User } from "./client.js";
import { partsOf, type Part, type SdkMessage } from "./messages.js";
import { chatSoFar, isAnswer, storeTurn } from "./turn.js";

export interface MemoryOptions {
  /** The chat's id. Default: "default", which may hold any number of chats. */
  conversation?: string;
  /** Each prompt holds all of the conversation, as with `useChat`. A new first message is then an edit. */
  wholeHistory?: boolean;
  /** The most tokens of memory in a prompt. Default: 2,000. */
  budget?: number;
  /** Tokens beyond the budget for memory that stays beside its question in later prompts. 0 keeps none there. */
  carry?: number;
  /** Memory opens the user's messages, so that a provider can cache the prompt, or else ends the system message. */
  placement?: "user" | "system";
  /** With this, a call goes on when memory can't be read or the turn can't be stored. Without it, the call fails. */
  onError?(error: unknown): void;
}

/** For `wrapLanguageModel`. It adds memory to each call, and stores the turn once the model has answered. */
export function erstwhileMiddleware(user: User, options: MemoryOptions = {}): LanguageModelMiddleware {
  const { conversation, wholeHistory, budget, placement = "user", onError } = options;
  const chat = { conversation, whole_history: wholeHistory };
  const carry = placement === "user" ? options.carry : 0;
  if (typeof user?.context !== "function" || "user" in user) {
    throw new TypeError('The middleware takes a user, such as new Erstwhile().user("ada").');
  }
  if (placement !== "user" && placement !== "system") throw new TypeError('placement must be "user" or "system".');
  if (wholeHistory && !conversation) throw new TypeError("wholeHistory is about one chat. Name its conversation.");

  async function remembering<Params extends { prompt: SdkMessage[]; abortSignal?: AbortSignal }>(params: Params) {
    const { prompt, abortSignal: signal } = params;
    try {
      const memory = await user.beginTurn({ ...chat, ...chatSoFar(prompt), budget, carry }, { signal });
      return { ...params, prompt: withMemory(prompt, memory, placement) };
    } catch (error) {
      if (!onError || signal?.aborted) throw error;
      onError(error);
      return params;
    }
  }

  const store = (prompt: SdkMessage[], reply: Part[]) => storeTurn(user, chat, prompt, reply).catch(onError);

  // Not `transformParams`, after which the question could no longer be told from the memory.
  return {
    specificationVersion: "v3",

    async wrapGenerate({ model, params }) {
      const result = await model.doGenerate(await remembering(params));
      if (isAnswer(result.content, result.finishReason)) await store(params.prompt, result.content);
      return result;
    },

    async wrapStream({ model, params }) {
      const result = await model.doStream(await remembering(params));
      const reply: Part[] = [];
      const texts = new Map<string, { type: "text"; text: string }>();
      let failed = false;
      const stream = result.stream.pipeThrough(
        new TransformStream({
          async transform(part, controller) {
            if (part.type === "text-start") reply.push(texts.set(part.id, { type: "text", text: "" }).get(part.id)!);
            if (part.type === "text-delta" && texts.has(part.id)) texts.get(part.id)!.text += part.delta;
            if (part.type === "tool-call" || part.type === "tool-result" || part.type === "file") reply.push(part);
            failed ||= part.type === "error" || !!params.abortSignal?.aborted;
            // Before the stream ends, so that a serverless function is still running and the next turn finds this one.
            if (part.type === "finish" && !failed && isAnswer(reply, part.finishReason)) {
              await store(params.prompt, reply).catch((error) => controller.enqueue({ type: "error", error }));
            }
            controller.enqueue(part);
          },
        }),
      );
      return { ...result, stream };
    },
  };
}

function withMemory(prompt: SdkMessage[], { carried, passing: memory }: TurnMemory, placement: string): SdkMessage[] {
  const questions = prompt.flatMap(({ role }, place) => (role === "user" ? [place] : []));
  if (placement === "user" && questions.length) {
    return prompt.map((message, place) => {
      const fromEnd = questions.indexOf(place) - questions.length;
      const texts = message.role === "user" ? [carried.at(fromEnd), fromEnd === -1 && memory].filter(Boolean) : [];
      const parts = texts.map((text) => ({ type: "text", text: `${text}\n\n` }));
      return parts.length ? { ...message, content: [...parts, ...partsOf(message)] } : message;
    });
  }
  if (!memory) return prompt;
  const [first, ...rest] = prompt;
  if (first?.role !== "system") return [{ role: "system", content: memory }, ...prompt];
  return [{ ...first, content: `${first.content}\n\n${memory}` }, ...rest];
}
