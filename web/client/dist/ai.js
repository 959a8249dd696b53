import { partsOf } from "./messages.js";
import { chatSoFar, isAnswer, storeTurn } from "./turn.js";
/** For `wrapLanguageModel`. It adds memory to each call, and stores the turn once the model has answered. */
export function erstwhileMiddleware(user, options = {}) {
    const { conversation, wholeHistory, budget, placement = "user", onError } = options;
    const chat = { conversation, whole_history: wholeHistory };
    const carry = placement === "user" ? options.carry : 0;
    if (typeof user?.context !== "function" || "user" in user) {
        throw new TypeError('The middleware takes a user, such as new Erstwhile().user("ada").');
    }
    if (placement !== "user" && placement !== "system")
        throw new TypeError('placement must be "user" or "system".');
    if (wholeHistory && !conversation)
        throw new TypeError("wholeHistory is about one chat. Name its conversation.");
    async function remembering(params) {
        const { prompt, abortSignal: signal } = params;
        try {
            const memory = await user.beginTurn({ ...chat, ...chatSoFar(prompt), budget, carry }, { signal });
            return { ...params, prompt: withMemory(prompt, memory, placement) };
        }
        catch (error) {
            if (!onError || signal?.aborted)
                throw error;
            onError(error);
            return params;
        }
    }
    const store = (prompt, reply) => storeTurn(user, chat, prompt, reply).catch(onError);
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
function withMemory(prompt, { carried, passing: memory }, placement) {
    const questions = prompt.flatMap(({ role }, place) => (role === "user" ? [place] : []));
    if (placement === "user" && questions.length) {
        return prompt.map((message, place) => {
            const fromEnd = questions.indexOf(place) - questions.length;
            const texts = message.role === "user" ? [carried.at(fromEnd), fromEnd === -1 && memory].filter(Boolean) : [];
            const parts = texts.map((text) => ({ type: "text", text: `${text}\n\n` }));
            return parts.length ? { ...message, content: [...parts, ...partsOf(message)] } : message;
        });
    }
    if (!memory)
        return prompt;
    const [first, ...rest] = prompt;
    if (first?.role !== "system")
        return [{ role: "system", content: memory }, ...prompt];
    return [{ ...first, content: `${first.content}\n\n${memory}` }, ...rest];
}
