// Never run: `tsc` checks that right calls compile, and that wrong ones don't.
import { wrapLanguageModel } from "ai";
import { erstwhileMiddleware } from "../src/ai";
import { Erstwhile, type Fact } from "../src";

const memory = new Erstwhile();
const ada = memory.user("ada");

export const facts: Fact[] = (await ada.facts()).items;
export const text: string = (await ada.chat({ text: "Hi", stream: true }, { on: { token: ({ text }) => text } })).text;
export const file: Response = await ada.export({ format: "markdown" });
export const wrap = (model: Parameters<typeof wrapLanguageModel>[0]["model"]) =>
  wrapLanguageModel({ model, middleware: erstwhileMiddleware(ada) });
await memory.saveFlow({ id: "support", prompt: { template: "Be brief." } });

// @ts-expect-error: a search needs a query.
await ada.search({ k: 3 });
// @ts-expect-error: there is no such role.
await ada.add({ content: "Hi", role: "human" });
// @ts-expect-error: there is no such field.
await ada.history({ latest: 3 });
// @ts-expect-error: this route is not about one person.
await ada.exportAll();
