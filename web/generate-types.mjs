// Writes the shapes in the server's OpenAPI document as TypeScript, to the file that the argument names.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const PRINT_DOCUMENT = `
import json, erstwhile, erstwhile.server
with erstwhile.Memory("memory://", embedder=None, llm=None) as memory:
    print(json.dumps(erstwhile.server.create_app(memory).openapi()))
`;

const python = process.env.ERSTWHILE_PYTHON ?? "../.venv/bin/python";
const env = { ...process.env, PYTHONPATH: "../src" };
const document = execFileSync(python, ["-c", PRINT_DOCUMENT], { encoding: "utf8", env });
const shapes = JSON.parse(document.replaceAll("#/components/schemas/", "#/$defs/")).components.schemas;

for (const [name, shape] of Object.entries(shapes)) {
  shape.title = name.replace(/_+(.?)/g, (_, letter) => letter.toUpperCase());
  // The app uses these for responses, which hold every field, also those that have a default.
  shape.required = Object.keys(shape.properties);
  // Either would give the field a named type of its own.
  for (const field of Object.values(shape.properties)) {
    delete field.title;
    delete field.default;
  }
}

const types = await compile({ type: "object", $defs: shapes }, "Shapes", {
  additionalProperties: false,
  bannerComment: "// Generated from the server's OpenAPI document by `npm run types`. Don't edit it.",
  ignoreMinAndMaxItems: true,
  style: { printWidth: 120 },
  unreachableDefinitions: true,
});
writeFileSync(process.argv[2], types);
