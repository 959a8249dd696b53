import { ErstwhileError } from "./connection.js";
import { partsOf, stored, textsOf } from "./messages.js";
const MOST_BYTES = 16 * 2 ** 20;
const waitsForTool = (parts) => parts.some((part) => part.type === "tool-call" && !part.providerExecuted);
/** The text of the last unbroken run of the user's messages. */
export function questionOf(prompt) {
    const asked = prompt.slice(0, prompt.findLastIndex(({ role }) => role === "user") + 1);
    return textsOf(asked.slice(asked.findLastIndex(({ role }) => role !== "user") + 1)).join("\n");
}
export function isAnswer(reply, { unified, raw }) {
    const brokeOff = unified === "error" || unified === "interrupted" || (unified === "other" && !raw);
    const says = reply.some((part) => part.type === "file" || (part.type === "text" && part.text?.trim()));
    return says && !brokeOff && !waitsForTool(reply);
}
/** All since the model's last answer, so a turn that stopped at a tool call is stored with the next. */
export async function storeTurn(user, conversation, prompt, reply) {
    const said = prompt.filter(({ role }) => role !== "system");
    const newest = said.findLastIndex(({ role }) => role === "user");
    if (newest < 0)
        return;
    const answers = (message) => message.role === "assistant" && !waitsForTool(partsOf(message));
    const start = said.slice(0, newest).findLastIndex(answers) + 1;
    const turn = [...said.slice(start), { role: "assistant", content: reply }];
    async function add(attachments) {
        const messages = turn.flatMap((message) => stored(message, { attachments }));
        // With no history, a regenerated reply can't be told from a question that is asked again.
        if (start)
            await identify(messages, [conversation, textsOf(said.slice(0, start))]);
        // The server refuses it before it has all arrived, which can look like a lost connection.
        if (new Blob([JSON.stringify({ conversation, messages })]).size > MOST_BYTES) {
            throw new ErstwhileError("The turn is larger than 16 MiB.", 413, "too_large");
        }
        await user.add({ conversation, messages });
    }
    await add(true).catch(async (error) => {
        if (!(error instanceof ErstwhileError && error.status === 413))
            throw error;
        await add(false);
        console.warn("Erstwhile: a turn was stored without its attachments, which are too large for the server.");
    });
}
/** Each id follows from all that came before, so regenerating a reply does not store its question again. */
async function identify(messages, before) {
    for (const message of messages) {
        const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify([before, message])));
        before = message.id = Array.from(new Uint8Array(digest, 0, 16), (n) => n.toString(16).padStart(2, "0")).join("");
    }
}
