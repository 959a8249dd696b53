// tests/typescript runs these against a server and a stand-in for OpenAI of its own.
import assert from "node:assert/strict";
import { describe, mock, test } from "node:test";
import * as provider7 from "@ai-sdk/openai-compatible";
import * as ai7 from "ai";
import * as ai6 from "ai-6";
import * as provider6 from "openai-compatible-2";
import { erstwhileMiddleware } from "../dist/ai.js";
import { Erstwhile } from "../dist/index.js";

const { ERSTWHILE_TEST_URL: url, ERSTWHILE_TEST_KEY: key, ERSTWHILE_TEST_LLM: baseURL } = process.env;
const memory = new Erstwhile({ url, key });
const NOTED = ["assistant", "Noted, thanks."];
const WEATHER = [
  ["user", "Weather?"],
  ["assistant", ""],
  ["tool", '{"sky":"rain"}'],
];
const asking = (content) => ({ role: "user", content });
let people = 0;

/** A person with a past, and a way to ask as them. `sent` gets the messages of each request to the model. */
async function chat([ai, provider], mode, { client = memory, modelId = "any", ...options } = {}) {
  const id = `person ${people++}`;
  const user = memory.user(id);
  await user.add({ content: "I am allergic to peanuts.", conversation: "earlier" });
  const sent = [];
  const noting = (address, request) => (sent.push(JSON.parse(request.body).messages), fetch(address, request));
  const model = ai.wrapLanguageModel({
    model: provider.createOpenAICompatible({ name: "test", baseURL, fetch: noting })(modelId),
    middleware: erstwhileMiddleware(client.user(id), { conversation: "chat", ...options }),
  });
  const tools = {
    weather: ai.tool({ inputSchema: ai.jsonSchema({ type: "object" }), execute: () => ({ sky: "rain" }) }),
  };

  /** Gives the prompt with the model's messages after it. */
  async function ask(prompt, more) {
    const messages = typeof prompt === "string" ? [asking(prompt)] : prompt;
    const call = { model, messages, tools, stopWhen: ai.stepCountIs(3), maxRetries: 0, ...more };
    const result = mode === "generate" ? await ai.generateText(call) : ai.streamText({ onError() {}, ...call });
    for await (const part of result.fullStream ?? []) if (part.type === "error") throw part.error;
    return [...messages, ...((await result.responseMessages) ?? (await result.response).messages)];
  }
  const stored = async () => (await user.history({ conversation: "chat" })).items;
  const said = async () => (await stored()).map(({ role, content }) => [role, content]);
  return { user, sent, ask, stored, said };
}

for (const [version, sdk] of Object.entries({ 6: [ai6, provider6], 7: [ai7, provider7] })) {
  for (const mode of ["generate", "stream"]) {
    describe(`AI SDK ${version}, ${mode}`, () => {
      test("memory stays beside its question, without the prompt's own turns, and is not stored", async () => {
        const { ask, sent, said } = await chat(sdk, mode);
        const history = await ask("Paint it blue", { system: "Be brief." });
        await ask([...history, asking("What am I allergic to?")], { system: "Be brief." });
        const [recalled, question] = sent[0][1].content;
        assert.deepEqual(
          sent[1].map(({ content }) => content),
          ["Be brief.", [recalled, question], NOTED[1], "What am I allergic to?"],
        );
        assert.match(recalled.text, /peanuts/);
        assert.equal(question.text, "Paint it blue");
        assert.deepEqual(await said(), [["user", "Paint it blue"], NOTED, ["user", "What am I allergic to?"], NOTED]);
      });

      test("a turn is stored once, with its tool calls", async () => {
        const { ask, sent, stored, said } = await chat(sdk, mode);
        await ask("Weather?");
        assert.deepEqual(await said(), [...WEATHER, NOTED]);
        const [, call, result] = await stored();
        assert.deepEqual(call.tool_calls[0].function, { name: "weather", arguments: '{"city":"Oslo"}' });
        assert.equal(result.tool_call_id, call.tool_calls[0].id);
        assert.deepEqual(sent[1][0], sent[0][0]);
      });

      test("a model that fails, even after a tool or in the middle of its reply, leaves no half turn", async () => {
        const { ask, sent, said } = await chat(sdk, mode);
        await assert.rejects(ask("Weather, then fail"));
        assert.equal(sent.length, 2);
        await ask("Break off").catch(() => {});
        assert.deepEqual(await said(), []);
      });

      test("a turn that can't be stored is an error, unless onError takes it", async () => {
        const readOnly = (address, request) => fetch(address, /turn\/end/.test(address) ? { method: "POST" } : request);
        const client = new Erstwhile({ url, key, fetch: readOnly });
        await assert.rejects((await chat(sdk, mode, { client })).ask("Hi"), { status: 401 });
        const errors = [];
        const onError = ({ status }) => errors.push(status);
        const answered = await (await chat(sdk, mode, { client: new Erstwhile({ url }), onError })).ask("Hi");
        assert.deepEqual([answered.at(-1).content[0].text, errors], [NOTED[1], [401, 401]]);
      });
    });
  }

  describe(`AI SDK ${version}`, () => {
    test("attachments are stored as OpenAI's parts", async () => {
      const { ask, stored } = await chat(sdk, "generate");
      const content = [
        { type: "text", text: "Look" },
        { type: "file", data: new Uint8Array([137, 80, 78, 71]), mediaType: "image/png" },
        { type: "file", data: "JVBERg==", mediaType: "application/pdf", filename: "menu.pdf" },
        { type: "file", data: "UklGRg==", mediaType: "audio/wav" },
      ];
      await ask([asking(content)]);
      assert.deepEqual((await stored())[0].content, [
        content[0],
        { type: "image_url", image_url: { url: "data:image/png;base64,iVBORw==" } },
        { type: "file", file: { file_data: "data:application/pdf;base64,JVBERg==", filename: "menu.pdf" } },
        { type: "input_audio", input_audio: { data: "UklGRg==", format: "wav" } },
      ]);
    });

    test("a turn that stops at a tool call is stored with the next answer", async () => {
      const { ask, said } = await chat(sdk, "generate");
      const history = await ask("Weather?", { stopWhen: sdk[0].stepCountIs(1) });
      assert.deepEqual(await said(), []);
      await ask([...history, asking("Thanks")]);
      assert.deepEqual(await said(), [...WEATHER, ["user", "Thanks"], NOTED]);
    });

    test("a stream that is stopped stores nothing", async () => {
      const { ask, said } = await chat(sdk, "stream");
      const stop = new AbortController();
      await ask("Hold on", { abortSignal: stop.signal, onChunk: () => stop.abort() }).catch(() => {});
      assert.ok(stop.signal.aborted);
      assert.deepEqual(await said(), []);
    });
  });
}

const newest = [ai7, provider7];

test("a regenerated reply does not store its question again, but a repeated question is stored", async () => {
  const { ask, said } = await chat(newest, "generate");
  const prompt = [...(await ask("Again")), asking("Again")];
  await ask(prompt);
  await ask([...(await ask(prompt)), asking("Again")]);
  assert.deepEqual(
    await said(),
    [1, 2, 3].flatMap(() => [["user", "Again"], NOTED]),
  );
});

const valuesOf = async (user) => (await user.facts()).items.map(({ value }) => value).sort();

test("a regenerated first turn, with its tool calls, is stored once", async () => {
  const { ask, said } = await chat(newest, "generate");
  await ask("Weather?");
  await ask("Weather?");
  assert.deepEqual(await said(), [...WEATHER, NOTED]);
});

test("an edit ends the facts of its question and of the turns after it, until the client goes back", async () => {
  const { user, ask, sent } = await chat(newest, "stream");
  const before = await valuesOf(user);
  const opening = await ask("Hello");
  const first = await ask([...(await ask([...opening, asking("I live in Oslo.")])), asking("I work at Brightkiln.")]);
  await ask([...opening, asking("Where do I live and work?")]);
  assert.deepEqual(await valuesOf(user), before);
  assert.doesNotMatch(JSON.stringify(sent.at(-1)), /Oslo|Brightkiln/);
  await ask([...first, asking("Go on")]);
  assert.deepEqual(await valuesOf(user), [...before, "Brightkiln", "Oslo"].sort());
});

test("with whole histories, a new first message is an edit", async () => {
  const { user, ask } = await chat(newest, "generate", { wholeHistory: true });
  const before = await valuesOf(user);
  await ask("I work at Brightkiln.");
  await ask("I live in Oslo.");
  assert.deepEqual(await valuesOf(user), [...before, "Oslo"].sort());
  assert.throws(() => erstwhileMiddleware(user, { wholeHistory: true }), /Name its conversation/);
});

test("with no history in the prompt, memory brings the recent turns, also in the system message", async () => {
  const { ask, sent } = await chat(newest, "generate", { placement: "system" });
  await ask("Paint it blue");
  await ask("Which was it?", { system: "Be brief." });
  assert.match(sent[1][0].content, /^Be brief\.\n\n.*Noted, thanks/s);
  assert.equal(sent[1][1].content, "Which was it?");
});

test("an attachment that is too large for the server is reported, and the turn is stored", async () => {
  const { ask, said } = await chat(newest, "generate");
  const warn = mock.method(console, "warn", () => {});
  const film = { type: "file", data: "A".repeat(17 * 2 ** 20), mediaType: "application/pdf" };
  await ask([asking([{ type: "text", text: "Read" }, film])]);
  assert.deepEqual(await said(), [["user", "Read"], NOTED]);
  assert.match(warn.mock.calls[0].arguments[0], /without its attachments/);
  warn.mock.restore();
});

test("a long chat, whose prompts the stand-in measures", async () => {
  const { past, questions, sizes } = JSON.parse(process.env.ERSTWHILE_TEST_CHAT);
  const { user, ask, said } = await chat(newest, "generate", { modelId: "long", ...sizes });
  await user.add({ messages: past });
  let history = [];
  for (const question of questions) history = await ask([...history, asking(question)]);
  assert.equal((await said()).length, 40);
});

test("the middleware takes only a user", () => {
  for (const wrong of ["ada", memory, undefined]) assert.throws(() => erstwhileMiddleware(wrong), /takes a user/);
});
