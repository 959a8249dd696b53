import type { User } from "./client.js";
import { type Part, type SdkMessage } from "./messages.js";
type Chat = {
    conversation?: string;
    whole_history?: boolean;
};
export declare function isAnswer(reply: Part[], { unified, raw }: {
    unified: string;
    raw?: string;
}): boolean;
/** The turn is all since the model's last answer, so one that stopped at a tool call is stored with the next. */
export declare function chatSoFar(prompt: SdkMessage[], { attachments }?: {
    attachments?: boolean | undefined;
}): {
    history: import("./index.js").TurnMessage[];
    turn: import("./index.js").TurnMessage[];
};
export declare function storeTurn(user: User, chat: Chat, prompt: SdkMessage[], reply: Part[]): Promise<void>;
export {};
