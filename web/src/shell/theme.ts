import { stored } from "../lib/storage";

const choice = stored("localStorage", "erstwhile.theme");
const systemTheme = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

export function applyTheme(): void {
  document.documentElement.dataset.theme = choice.get() ?? "system";
}

/** Switching back to what the system uses also goes back to following the system. */
export function switchTheme(): void {
  const next = (choice.get() ?? systemTheme()) === "dark" ? "light" : "dark";
  choice.set(next === systemTheme() ? null : next);
  applyTheme();
}
