import type { LanguageModelMiddleware } from "ai";
import type { User } from "./client.js";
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
export declare function erstwhileMiddleware(user: User, options?: MemoryOptions): LanguageModelMiddleware;
