const AUDIO_FORMATS = { "audio/wav": "wav", "audio/mpeg": "mp3", "audio/mp3": "mp3" };
export const partsOf = ({ content }) => typeof content === "string" ? [{ type: "text", text: content }] : content;
/** A tool's result is a message of its own, also where the provider ran the tool in the middle of its reply. */
export function stored(message, { attachments }) {
    const role = message.role === "user" ? "user" : "assistant";
    const messages = [];
    let said = [];
    const content = (parts) => contentOf(parts, attachments);
    const flush = () => {
        const calls = said.filter((part) => part.type === "tool-call").map(toolCall);
        const fields = { role, content: content(said), ...(calls.length > 0 && { tool_calls: calls }) };
        if (fields.content?.length || calls.length || role === "user")
            messages.push(fields);
        said = [];
    };
    for (const part of partsOf(message)) {
        if (part.type !== "tool-result")
            said.push(part);
        else if (!part.preliminary) {
            flush();
            messages.push({ role: "tool", tool_call_id: part.toolCallId, content: content(resultParts(part)) });
        }
    }
    flush();
    return messages;
}
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value ?? null));
function toolCall({ toolCallId, toolName, input }) {
    return { id: toolCallId, type: "function", function: { name: toolName, arguments: asText(input ?? {}) } };
}
function resultParts({ output, result }) {
    if (output?.type === "content")
        return output.value;
    const denied = output?.type === "execution-denied" && (output.reason ?? "The call was not approved.");
    return [{ type: "text", text: denied || asText(output ? output.value : result) }];
}
function contentOf(parts, attachments) {
    const text = parts.flatMap((part) => (part.type === "text" && part.text) || []).join("\n");
    const files = attachments ? parts.filter((part) => /^(file|image)/.test(part.type)).map(attachment) : [];
    return files.length ? [...(text ? [{ type: "text", text }] : []), ...files] : text;
}
function attachment(part) {
    const { mediaType = "application/octet-stream", filename } = part;
    const source = sourceOf(part.data ?? (part.url ? new URL(part.url) : part));
    if ("id" in source)
        return { type: "file", file: { file_id: source.id, filename } };
    const format = AUDIO_FORMATS[mediaType];
    if (format && "base64" in source)
        return { type: "input_audio", input_audio: { data: source.base64, format } };
    const url = "url" in source ? source.url : `data:${mediaType};base64,${source.base64}`;
    if (mediaType.startsWith("image") || part.type.startsWith("image"))
        return { type: "image_url", image_url: { url } };
    return { type: "file", file: { [url.startsWith("data:") ? "file_data" : "file_url"]: url, filename } };
}
/** AI SDK 6 gives bytes, base64 or a URL, and 7 puts them in an object. */
function sourceOf(data) {
    if (typeof data === "string")
        return { base64: data };
    if (data instanceof Uint8Array)
        return { base64: base64(data) };
    if (data instanceof URL)
        return { url: data.href };
    const { data: inner, url, text, reference, fileId } = data;
    if (typeof text === "string")
        return sourceOf(new TextEncoder().encode(text));
    if ((inner ?? url) !== undefined)
        return sourceOf(inner ?? url);
    return { id: typeof fileId === "string" ? fileId : Object.values(reference ?? fileId ?? {})[0] };
}
function base64(bytes) {
    let binary = "";
    for (let start = 0; start < bytes.length; start += 8192) {
        binary += String.fromCharCode(...bytes.subarray(start, start + 8192));
    }
    return btoa(binary);
}
