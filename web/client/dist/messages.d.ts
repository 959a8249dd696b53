import type { TurnMessage } from "../api.js";
/** The fields that matter here, of any part of a prompt or a reply in AI SDK 6 and 7. */
export interface Part {
    type: string;
    text?: string;
    data?: unknown;
    url?: string;
    mediaType?: string;
    filename?: string;
    toolCallId?: string;
    toolName?: string;
    input?: unknown;
    output?: {
        type: string;
        value?: unknown;
        reason?: string;
    };
    result?: unknown;
    preliminary?: boolean;
    providerExecuted?: boolean;
}
export interface SdkMessage {
    role: string;
    content: string | Part[];
}
export declare const partsOf: ({ content }: SdkMessage) => Part[];
/** A tool's result is a message of its own, also where the provider ran the tool in the middle of its reply. */
export declare function stored(message: SdkMessage, { attachments }: {
    attachments: boolean;
}): TurnMessage[];
