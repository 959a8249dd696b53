import { partsOf, textsOf } from "./messages.js";
import { isAnswer, questionOf, storeTurn } from "./turn.js";
// The server takes no more texts than this.
const MOST_IN_PROMPT = 2000;
/** For `wrapLanguageModel`. It adds memory to each call, and stores the turn once the model has answered. */
export function erstwhileMiddleware(user, options = {}) {
    const { conversation = "default", budget, placement = "user", onError } = options;
    if (typeof user?.context !== "function" || "user" in user) {
        throw new TypeError('The middleware takes a user, such as new Erstwhile().user("ada").');
    }
    if (placement !== "user" && placement !== "system")
        throw new TypeError('placement must be "user" or "system".');
    async function remembering(params) {
        const { prompt, abortSignal: signal } = params;
        const in_prompt = textsOf(prompt.filter(({ role }) => role !== "system")).slice(-MOST_IN_PROMPT);
        try {
            const { text } = await user.context({ query: questionOf(prompt), conversation, budget, in_prompt }, { signal });
            return text ? { ...params, prompt: withMemory(prompt, text, placement) } : params;
        }
        catch (error) {
            if (!onError || signal?.aborted)
                throw error;
            onError(error);
            return params;
        }
    }
    const store = (prompt, reply) => storeTurn(user, conversation, prompt, reply).catch(onError);
    // Not `transformParams`, after which the question could no longer be told from the memory.
    return {
        specificationVersion: "v3",
        async wrapGenerate({ model, params }) {
            const result = await model.doGenerate(await remembering(params));
            if (isAnswer(result.content, result.finishReason))
                await store(params.prompt, result.content);
            return result;
        },
        async wrapStream({ model, params }) {
            const result = await model.doStream(await remembering(params));
            const reply = [];
            const texts = new Map();
            let failed = false;
            const stream = result.stream.pipeThrough(new TransformStream({
                async transform(part, controller) {
                    if (part.type === "text-start")
                        reply.push(texts.set(part.id, { type: "text", text: "" }).get(part.id));
                    if (part.type === "text-delta" && texts.has(part.id))
                        texts.get(part.id).text += part.delta;
                    if (part.type === "tool-call" || part.type === "tool-result" || part.type === "file")
                        reply.push(part);
                    failed ||= part.type === "error" || !!params.abortSignal?.aborted;
                    // Before the stream ends, so that a serverless function is still running and the next turn finds this one.
                    if (part.type === "finish" && !failed && isAnswer(reply, part.finishReason)) {
                        await store(params.prompt, reply).catch((error) => controller.enqueue({ type: "error", error }));
                    }
                    controller.enqueue(part);
                },
            }));
            return { ...result, stream };
        },
    };
}
function withMemory(prompt, memory, placement) {
    const newest = prompt.findLastIndex(({ role }) => role === "user");
    const question = prompt[newest];
    if (placement === "user" && question) {
        return prompt.with(newest, {
            ...question,
            content: [{ type: "text", text: `${memory}\n\n` }, ...partsOf(question)],
        });
    }
    const [first, ...rest] = prompt;
    if (first?.role !== "system")
        return [{ role: "system", content: memory }, ...prompt];
    return [{ ...first, content: `${first.content}\n\n${memory}` }, ...rest];
}
