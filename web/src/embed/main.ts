/** <script src="https://HOST/embed.js" data-flow="ID" defer></script> puts a chat bubble on a page. */
import { mount } from "./widget";

const script = document.currentScript as HTMLScriptElement | null;
if (!script?.src) throw new Error("Erstwhile: load embed.js with a plain <script src> tag, not as a module.");

const { flow = "default", title = "Chat", welcome, color, theme } = script.dataset;
const start = () => mount({ server: new URL(".", script.src).href, flow, title, welcome, color, theme });
if (document.body) start();
else addEventListener("DOMContentLoaded", start);
