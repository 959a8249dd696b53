import { reply, welcomeMessage, type Address } from "./client";
import { element, iconButton } from "./dom";
import { markdown } from "./markdown";
import { visitOf, type Turn } from "./visit";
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
  const visit = visitOf(settings);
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

  let welcome = settings.welcome;
  const scroll = () => log.scrollTo(0, log.scrollHeight);

  function showStored() {
    if (send.disabled) return;
    log.replaceChildren(
      ...[{ mine: false, text: welcome ?? "Hello! How can I help?" }, ...visit.read().turns].map(bubble),
    );
    scroll();
  }

  function setBusy(busy: boolean) {
    send.disabled = restart.disabled = busy;
    log.setAttribute("aria-busy", String(busy));
  }

  async function setOpen(open: boolean) {
    panel.hidden = !open;
    launcher.hidden = open;
    (open ? input : launcher).focus();
    if (!open) return;
    showStored();
    // The server hears nothing of a visitor who never opens the chat.
    if (welcome === undefined && (welcome = await welcomeMessage(settings))) showStored();
  }

  async function ask() {
    const question = { mine: true, text: input.value.trim() };
    if (!question.text || send.disabled) return;
    const { chatId } = visit.read();
    const answer = { mine: false, text: "" };
    const [asked, answered] = [bubble(question), bubble(answer)];
    input.value = problem.textContent = "";
    log.append(asked, answered);
    setBusy(true);
    scroll();
    try {
      for await (const piece of reply(settings, chatId, question.text)) {
        answered.replaceChildren(markdown((answer.text += piece)));
        scroll();
      }
      visit.add(chatId, question, answer);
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
    visit.clear();
    showStored();
    input.focus();
  };
  panel.onkeydown = (event) => {
    // The page's own shortcuts must not fire while the visitor types.
    event.stopPropagation();
    if (event.key === "Escape") void setOpen(false);
    if (event.key !== "Enter" || event.target !== input || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    void ask();
  };
}
