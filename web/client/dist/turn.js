import { ErstwhileError } from "./connection.js";
import { partsOf, stored } from "./messages.js";
const MOST_BYTES = 16 * 2 ** 20;
const waitsForTool = (parts) => parts.some((part) => part.type === "tool-call" && !part.providerExecuted);
export function isAnswer(reply, { unified, raw }) {
    const brokeOff = unified === "error" || unified === "interrupted" || (unified === "other" && !raw);
    const says = reply.some((part) => part.type === "file" || (part.type === "text" && part.text?.trim()));
    return says && !brokeOff && !waitsForTool(reply);
}
/** The turn is all since the model's last answer, so one that stopped at a tool call is stored with the next. */
export function chatSoFar(prompt, { attachments = false } = {}) {
    const said = prompt.filter(({ role }) => role !== "system");
    const asked = said.slice(0, said.findLastIndex(({ role }) => role === "user") + 1);
    const answers = (message) => message.role === "assistant" && !waitsForTool(partsOf(message));
    const start = asked.findLastIndex(answers) + 1;
    return {
        history: said.slice(0, start).flatMap((message) => stored(message, { attachments: false })),
        turn: said.slice(start).flatMap((message) => stored(message, { attachments })),
    };
}
export async function storeTurn(user, chat, prompt, reply) {
    if (!prompt.some(({ role }) => role === "user"))
        return;
    async function add(attachments) {
        const body = { ...chat, ...chatSoFar([...prompt, { role: "assistant", content: reply }], { attachments }) };
        // The server refuses it before it has all arrived, which can look like a lost connection.
        if (new Blob([JSON.stringify(body)]).size > MOST_BYTES) {
            throw new ErstwhileError("The turn is larger than 16 MiB.", 413, "too_large");
        }
        await user.endTurn(body);
    }
    await add(true).catch(async (error) => {
        if (!(error instanceof ErstwhileError && error.status === 413))
            throw error;
        await add(false);
        console.warn("Erstwhile: a turn was stored without its attachments, which are too large for the server.");
    });
}
