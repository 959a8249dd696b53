import type { User } from "./client.js";
import { type Part, type SdkMessage } from "./messages.js";
/** The text of the last unbroken run of the user's messages. */
export declare function questionOf(prompt: SdkMessage[]): string;
export declare function isAnswer(reply: Part[], { unified, raw }: {
    unified: string;
    raw?: string;
}): boolean;
/** All since the model's last answer, so a turn that stopped at a tool call is stored with the next. */
export declare function storeTurn(user: User, conversation: string, prompt: SdkMessage[], reply: Part[]): Promise<void>;
