import { randomId } from "../lib/ids";
import { markdown } from "../lib/markdown";
import { stored } from "../lib/storage";
import { earlierTurns, reply, welcomeMessage, type Address, type Turn } from "./client";
import { element, iconButton, textButton } from "./dom";
import styles from "./widget.css?inline";

interface Settings extends Address {
  title: string;
  welcome?: string;
  color?: string;
  theme?: string;
}

const formatted = (text: string) => markdown<Node>(text, element);
const bubble = ({ mine, text }: Turn) =>
  element("div", { class: mine ? "turn mine" : "turn", dir: "auto" }, ...(mine ? [text] : formatted(text)));

/** A shadow root keeps the page's styles out, and a constructed sheet passes the page's content security policy. */
function attach({ color, theme }: Settings): ShadowRoot {
  const host = document.body.appendChild(document.createElement("erstwhile-chat"));
  if (color) host.style.setProperty("--erstwhile-color", color);
  if (theme === "light" || theme === "dark") host.style.setProperty("--erstwhile-scheme", theme);
  const root = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(styles);
  root.adoptedStyleSheets = [sheet];
  return root;
}

export function mount(settings: Settings): void {
  // The browser keeps only the chat's id, so what the server erases is gone from here too.
  const secret = stored("localStorage", `erstwhile.chat:${settings.server}${settings.flow}`);
  const launcher = iconButton("chat", "Open the chat", "launcher");
  const restart = textButton("New chat", "quiet");
  const [keep, leave] = [textButton("Keep this chat", "quiet"), textButton("Start anew", "")];
  const warning = "A new chat starts from nothing, and you can’t come back to this one.";
  const question = element("div", { class: "question", role: "group", "aria-label": warning, hidden: "" });
  question.append(element("p", {}, warning), keep, leave);
  const stop = iconButton("stop", "Stop", "send");
  const close = iconButton("close", "Close the chat", "quiet");
  const send = iconButton("send", "Send", "send");
  const input = element("textarea", {
    rows: "1",
    dir: "auto",
    placeholder: "Write a message",
    "aria-label": "Message",
  });
  const log = element("div", { class: "log", role: "log", tabindex: "0" });
  const problem = element("p", { class: "problem", role: "alert" });
  const header = element("header", {}, element("strong", {}, settings.title), restart, close);
  const panel = element(
    "section",
    { role: "dialog", "aria-label": settings.title, hidden: "" },
    header,
    question,
    log,
    problem,
    element("footer", {}, input, send, stop),
  );
  attach(settings).append(panel, launcher);

  const greeting = element("div", { class: "turn", dir: "auto" });
  const scroll = () => log.scrollTo(0, log.scrollHeight);
  let loaded: Promise<void> | undefined;
  let running: AbortController | null = null;

  async function load() {
    const chatId = secret.get();
    const [welcome, turns] = await Promise.all([
      settings.welcome ?? welcomeMessage(settings),
      chatId ? earlierTurns(settings, chatId).catch(failedToLoad) : [],
    ]);
    greeting.replaceChildren(...formatted(welcome ?? "Hello! How can I help?"));
    // The visitor may have started a new chat in the meantime.
    log.replaceChildren(greeting, ...(secret.get() === chatId ? turns.map(bubble) : []));
    scroll();
  }

  function failedToLoad(error: Error): Turn[] {
    problem.textContent = `Earlier messages can’t be shown. ${error.message}`;
    return [];
  }

  function setRunning(next: AbortController | null) {
    running = next;
    send.hidden = restart.disabled = !!running;
    stop.hidden = !running;
    restart.hidden = !secret.get();
    question.hidden = true;
    log.setAttribute("aria-busy", String(!!running));
  }

  function setOpen(open: boolean) {
    panel.hidden = !open;
    launcher.hidden = open;
    (open ? input : launcher).focus();
    // The server hears nothing of a visitor who never opens the chat.
    if (open) loaded ??= load();
    scroll();
  }

  async function ask() {
    const text = input.value.trim();
    if (!text || running) return;
    const answer = { mine: false, text: "" };
    const [asked, answered] = [bubble({ mine: true, text }), bubble(answer)];
    const turn = new AbortController();
    input.value = problem.textContent = "";
    setRunning(turn);
    input.focus();
    await Promise.race([loaded, new Promise((resolve) => (turn.signal.onabort = resolve))]);
    const chatId = secret.get() ?? randomId();
    secret.set(chatId);
    log.append(asked, answered);
    scroll();
    try {
      for await (const piece of reply(settings, chatId, text, turn.signal)) {
        answered.replaceChildren(...formatted((answer.text += piece)));
        scroll();
      }
    } catch (error) {
      // The server stores no half of a turn, so the words go back in the box.
      asked.remove();
      answered.remove();
      input.value ||= text;
      if (!turn.signal.aborted) problem.textContent = (error as Error).message;
    }
    setRunning(null);
  }

  function decide(startAnew: boolean) {
    if (startAnew) {
      secret.set(null);
      problem.textContent = "";
      log.replaceChildren(greeting);
    }
    setRunning(null);
    input.focus();
  }

  setRunning(null);
  launcher.onclick = () => setOpen(true);
  close.onclick = () => setOpen(false);
  send.onclick = ask;
  stop.onclick = () => {
    running?.abort();
    input.focus();
  };
  restart.onclick = () => {
    question.hidden = false;
    keep.focus();
  };
  keep.onclick = () => decide(false);
  leave.onclick = () => decide(true);
  panel.onkeydown = (event) => {
    // The page's own shortcuts must not fire while the visitor types.
    event.stopPropagation();
    if (event.key === "Escape") setOpen(false);
    if (event.key !== "Enter" || event.target !== input || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    void ask();
  };
}
