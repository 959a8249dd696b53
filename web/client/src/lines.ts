/** The lines of a streamed response, as they arrive. A reader that stops early closes the connection. */
export async function* lines(response: Response): AsyncGenerator<string> {
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const parts = chunk.value.split("\n");
      parts[0] = rest + parts[0];
      rest = parts.pop()!;
      yield* parts;
    }
    if (rest) yield rest;
  } finally {
    await reader.cancel();
  }
}
