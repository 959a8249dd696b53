// Asks twice through Flowise's own SDK, and prints what came back.
const { FlowiseClient } = require("flowise-sdk");

async function main([baseUrl, apiKey]) {
  const client = new FlowiseClient({ baseUrl, apiKey });
  const ask = (question, streaming) =>
    client.createPrediction({ chatflowId: "f", question, streaming, overrideConfig: { sessionId: "s" } });

  const result = { plain: (await ask("one", false)).text, streamed: "" };
  for await (const { event, data } of await ask("two", true)) {
    if (event === "token") result.streamed += data;
    if (event === "metadata") result.session = data.sessionId;
  }
  console.log(JSON.stringify(result));
}

main(process.argv.slice(2));
