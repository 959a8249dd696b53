// tests/typescript runs these against a server of its own.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Erstwhile, ErstwhileError } from "../dist/index.js";

const { ERSTWHILE_TEST_URL: url, ERSTWHILE_TEST_KEY: key } = process.env;
const memory = new Erstwhile({ url: `${url}/`, key });
const texts = async (user) => (await user.history()).items.map(({ content }) => content);
const refused = (status, code) => (error) =>
  error instanceof ErstwhileError && error.status === status && error.code === code;

test("a user's messages are stored, found and erased, whatever their id holds", async () => {
  const id = "zoë & co/+?#%20 🦊";
  const user = memory.user(id);
  const { items } = await user.add({ content: "I keep bees in Tartu.", conversation: "a&b" });
  assert.equal((await user.search({ query: "bees", k: 1 })).items[0].user, id);
  assert.match((await user.context({ query: "bees" })).text, /Tartu/);
  await user.forgetMessage({ id: items[0].id });
  assert.deepEqual(await texts(user), []);
});

test("the client's namespace applies to each call that takes one", async () => {
  const scoped = new Erstwhile({ url, key, namespace: "shop" });
  await scoped.user("ines").add({ content: "Hello." });
  assert.deepEqual((await scoped.users()).items, ["ines"]);
  assert.deepEqual(await texts(memory.user("ines")), []);
  assert.equal((await scoped.whoAmI()).authenticated, true);
});

test("an idempotency key makes a write safe to repeat", async () => {
  const user = memory.user("twice");
  for (const _ of [1, 2]) await user.add({ content: "Once." }, { idempotencyKey: "k" });
  assert.deepEqual(await texts(user), ["Once."]);
});

test("arguments go into the path, and a route with no answer gives undefined", async () => {
  assert.equal((await memory.saveFlow({ id: "support", name: "Support" })).id, "support");
  assert.equal(await memory.user("nobody").removeRetention(), undefined);
  await assert.rejects(memory.getFlow({}), /needs "id"/);
});

test("a streamed chat gives its pieces, then the reply, and one that breaks off is an error", async () => {
  const user = memory.user("streaming");
  const pieces = [];
  const reply = await user.chat({ text: "Hi", stream: true }, { on: { token: ({ text }) => pieces.push(text) } });
  assert.deepEqual([pieces, reply.text], [["Noted, ", "thanks."], "Noted, thanks."]);
  await assert.rejects(user.chat({ text: "Break off", stream: true }), refused(200, "model_failed"));
});

test("an export can be imported", async () => {
  await memory.user("from").add({ content: "Take me along." });
  const file = await (await memory.user("from").export()).blob();
  const elsewhere = new Erstwhile({ url, key, namespace: "copy" }).user("from");
  assert.equal((await elsewhere.importFile({ file, name: "from.jsonl", stream: true })).messages, 1);
  assert.deepEqual(await texts(elsewhere), ["Take me along."]);
});

test("mistakes are refused, and never widen a call", async () => {
  await assert.rejects(memory.removeRetention({ usr: "ada" }), refused(400, "invalid_input"));
  await assert.rejects(memory.prune({ usr: "ada" }), refused(400, "invalid_input"));
  await assert.rejects(memory.user("ada").message({ id: "none" }), refused(404, "not_found"));
  await assert.rejects(memory.user("ada").context({ in_prompt: ["Hi"] }), /as conversation/);
  await assert.rejects(new Erstwhile({ url }).users(), refused(401, "unauthorized"));
  await assert.rejects(memory.user("half \ud83d").history(), /half an emoji/);
  await assert.rejects(memory.user("ada").importFile({ file: "notes.txt" }), /must be a Blob/);
  await assert.rejects(memory.users({}, { signal: AbortSignal.abort() }), { name: "AbortError" });
  assert.throws(() => memory.user(undefined), /user id/);
  assert.throws(() => new Erstwhile({ url: "localhost:8420" }), /address/);
  const down = new Erstwhile({ fetch: () => Promise.reject(new TypeError("fetch failed")) });
  await assert.rejects(down.users(), refused(0, "unreachable"));
});
