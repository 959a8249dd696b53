import type { LanguageModelMiddleware } from "ai";
import type { User } from "./client.js";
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
/** For `wrapLanguageModel`. It adds memory to each call, and stores the turn once the model has answered. */
export declare function erstwhileMiddleware(user: User, options?: MemoryOptions): LanguageModelMiddleware;
