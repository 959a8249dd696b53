// Memory for Vercel's AI SDK.
import type { LanguageModelMiddleware } from "ai";
import type { User } from "./client.js";
import { partsOf, textsOf, type Part, type SdkMessage } from "./messages.js";
import { isAnswer, questionOf, storeTurn } from "./turn.js";

export interface MemoryOptions {
  /** Default: "default". */
  conversation?: string;
  /** The most tokens that memory may take. Default: 2,000. */
  budget?: number;
  /** Memory opens the newest user message, so that all before it can be cached, or else ends the system message. */
  placement?: "user" | "system";
  /** With this, a call goes on when memory can't be read or the turn can't be stored. Without it, the call fails. */
  onError?(error: unknown): void;
}

// The server takes no more texts than this.
const MOST_IN_PROMPT = 2000;

/** For `wrapLanguageModel`. It adds memory to each call, and stores the turn once the model has answered. */
export function erstwhileMiddleware(user: User, options: MemoryOptions = {}): LanguageModelMiddleware {
  const { conversation = "default", budget, placement = "user", onError } = options;
  if (typeof user?.context !== "function" || "user" in user) {
    throw new TypeError('The middleware takes a user, such as new Erstwhile().user("ada").');
  }
  if (placement !== "user" && placement !== "system") throw new TypeError('placement must be "user" or "system".');

  async function remembering<Params extends { prompt: SdkMessage[]; abortSignal?: AbortSignal }>(params: Params) {
    const { prompt, abortSignal: signal } = params;
    const in_prompt = textsOf(prompt.filter(({ role }) => role !== "system")).slice(-MOST_IN_PROMPT);
    try {
      const { text } = await user.context({ query: questionOf(prompt), conversation, budget, in_prompt }, { signal });
      return text ? { ...params, prompt: withMemory(prompt, text, placement) } : params;
    } catch (error) {
      if (!onError || signal?.aborted) throw error;
      onError(error);
      return params;
    }
  }

  const store = (prompt: SdkMessage[], reply: Part[]) => storeTurn(user, conversation, prompt, reply).catch(onError);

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

function withMemory(prompt: SdkMessage[], memory: string, placement: "user" | "system"): SdkMessage[] {
  const newest = prompt.findLastIndex(({ role }) => role === "user");
  const question = prompt[newest];
  if (placement === "user" && question) {
    return prompt.with(newest, {
      ...question,
      content: [{ type: "text", text: `${memory}\n\n` }, ...partsOf(question)],
    });
  }
  const [first, ...rest] = prompt;
  if (first?.role !== "system") return [{ role: "system", content: memory }, ...prompt];
  return [{ ...first, content: `${first.content}\n\n${memory}` }, ...rest];
}
