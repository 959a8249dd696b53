import { randomId } from "../lib/ids";
import { stored } from "../lib/storage";
import { earlierTurns, reply, welcomeMessage, type Address, type Turn } from "./client";
import { element, iconButton } from "./dom";
import { markdown } from "./markdown";
import styles from "./widget.css?inline";

interface Settings extends Address {
  title: string;
  welcome?: string;
  color?: string;
  theme?: string;
}

const bubble = ({ mine, text }: Turn) =>
  element("div", { class: mine ? "turn mine" : "turn", dir: "auto" }, mine ? text : markdown(text));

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
  const restart = iconButton("plus", "Start a new chat", "quiet");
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
    log,
    problem,
    element("footer", {}, input, send),
  );
  attach(settings).append(panel, launcher);

  const greeting = element("div", { class: "turn", dir: "auto" });
  const scroll = () => log.scrollTo(0, log.scrollHeight);
  let loaded: Promise<void> | undefined;

  async function load() {
    const chatId = secret.get();
    const [welcome, turns] = await Promise.all([
      settings.welcome ?? welcomeMessage(settings),
      chatId ? earlierTurns(settings, chatId).catch(failedToLoad) : [],
    ]);
    greeting.replaceChildren(markdown(welcome ?? "Hello! How can I help?"));
    // The visitor may have started a new chat in the meantime.
    log.replaceChildren(greeting, ...(secret.get() === chatId ? turns.map(bubble) : []));
    scroll();
  }

  function failedToLoad(error: Error): Turn[] {
    problem.textContent = `Earlier messages can’t be shown. ${error.message}`;
    return [];
  }

  function setBusy(busy: boolean) {
    send.disabled = restart.disabled = busy;
    log.setAttribute("aria-busy", String(busy));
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
    const question = { mine: true, text: input.value.trim() };
    if (!question.text || send.disabled) return;
    const answer = { mine: false, text: "" };
    const [asked, answered] = [bubble(question), bubble(answer)];
    input.value = problem.textContent = "";
    setBusy(true);
    await loaded;
    const chatId = secret.get() ?? randomId();
    secret.set(chatId);
    log.append(asked, answered);
    scroll();
    try {
      for await (const piece of reply(settings, chatId, question.text)) {
        answered.replaceChildren(markdown((answer.text += piece)));
        scroll();
      }
    } catch (error) {
      // The server stores no half of a turn, so the words go back in the box.
      asked.remove();
      answered.remove();
      input.value ||= question.text;
      problem.textContent = (error as Error).message;
    }
    setBusy(false);
  }

  launcher.onclick = () => setOpen(true);
  close.onclick = () => setOpen(false);
  send.onclick = ask;
  restart.onclick = () => {
    secret.set(null);
    problem.textContent = "";
    log.replaceChildren(greeting);
    input.focus();
  };
  panel.onkeydown = (event) => {
    // The page's own shortcuts must not fire while the visitor types.
    event.stopPropagation();
    if (event.key === "Escape") setOpen(false);
    if (event.key !== "Enter" || event.target !== input || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    void ask();
  };
}
