// Writes the client's types and its table of routes from the server's OpenAPI document, into the folder that is named.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const PRINT_DOCUMENT = `
import json, erstwhile, erstwhile.server
with erstwhile.Memory("memory://", embedder=None, llm=None) as memory:
    print(json.dumps(erstwhile.server.create_app(memory).openapi()))
`;
const BANNER = "// Generated from the server's OpenAPI document by `npm run types`. Don't edit it.";
const SCOPE = ["namespace", "flow", "visitors"];

const python = process.env.ERSTWHILE_PYTHON ?? "../.venv/bin/python";
const env = { ...process.env, PYTHONPATH: "../src" };
const printed = execFileSync(python, ["-c", PRINT_DOCUMENT], { encoding: "utf8", env });
const document = JSON.parse(printed.replaceAll("#/components/schemas/", "#/$defs/"));
const shapes = document.components.schemas;

const camelCase = (name) => name.replace(/_+(.?)/g, (_, letter) => letter.toUpperCase());
const nameOf = (reference) => reference.replace("#/$defs/", "");
const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });

// The proxy and Flowise's API have clients of their own.
const operations = Object.entries(document.paths)
  .flatMap(([path, methods]) => Object.entries(methods).map(([method, rest]) => ({ path, method, ...rest })))
  .filter(({ path, tags }) => path.startsWith("/v1/") && !tags.some((tag) => /proxy/i.test(tag)));

const resultOf = ({ responses }) => Object.entries(responses).find(([status]) => status.startsWith("2"))[1].content;

function reachable(schema, found = new Set()) {
  for (const [, name] of JSON.stringify(schema).matchAll(/"#\/\$defs\/(.*?)"/g)) {
    if (!found.has(name)) reachable(shapes[name], found.add(name));
  }
  return found;
}

const returned = reachable(operations.map(resultOf));
const accepted = reachable(operations.map((operation) => operation.requestBody ?? null));

// A response holds every field, while a request may leave out those that have a default. So some shapes come twice.
const inputName = (name) => (returned.has(name) ? `${name}Input` : name);
const asInput = (schema) =>
  JSON.parse(JSON.stringify(schema), (key, value) => (key === "$ref" ? `#/$defs/${inputName(nameOf(value))}` : value));

/** A title or a default would give the field a named type of its own. */
const plain = ({ title, default: _, ...field }) => field;

function shape(name, { properties, ...rest }) {
  const fields = properties && Object.fromEntries(Object.entries(properties).map(([key, each]) => [key, plain(each)]));
  return [name, { ...rest, ...(fields && { properties: fields }), title: camelCase(name) }];
}

function parameterFields(parameters) {
  const fields = Object.fromEntries(parameters.map(({ name, schema }) => [name, plain(schema)]));
  return object(
    fields,
    parameters.filter(({ required }) => required).map(({ name }) => name),
  );
}

/** How the body is sent, and the fields that it adds to the method's one argument. */
function bodyOf({ requestBody }) {
  if (!requestBody) return {};
  const schema = requestBody.content["application/json"]?.schema;
  if (!schema) return { kind: "file", fields: object({ file: { tsType: "Blob" } }) };
  const named = [schema, ...(schema.anyOf ?? [])].find((each) => each.$ref);
  if (!named) return { kind: "document", fields: object({ document: { tsType: "object" } }) };
  return { kind: "fields", fields: asInput(named), names: Object.keys(shapes[nameOf(named.$ref)].properties) };
}

const methods = {};
const routes = [];
for (const operation of operations) {
  const name = camelCase(operation.operationId);
  const parameters = (operation.parameters ?? []).filter((parameter) => parameter.in !== "header");
  const query = parameters.filter((parameter) => parameter.in === "query").map((parameter) => parameter.name);
  const body = bodyOf(operation);
  const clash = query.find((each) => body.names?.includes(each));
  if (clash) throw new Error(`${operation.path} has "${clash}" in its query and in its body. Rename one of them.`);

  const scoped = SCOPE.every((each) => query.includes(each));
  const own = parameters.filter((parameter) => !(scoped && SCOPE.includes(parameter.name)));
  const given = [body.fields, scoped && { tsType: "Scope" }, own.length && parameterFields(own)].filter(Boolean);
  const content = resultOf(operation);
  const json = content?.["application/json"]?.schema;
  const isFile = content && !json?.$ref;
  methods[name] = {
    ...object({
      given: given.length ? { allOf: given } : { tsType: "{}" },
      result: isFile ? { tsType: "Response" } : (json ?? { tsType: "void" }),
    }),
    description: operation.description,
  };
  const route = {
    method: operation.method.toUpperCase(),
    path: operation.path.slice("/v1/".length),
    query,
    body: body.kind,
    givesFile: isFile || undefined,
  };
  routes.push(`  ${name}: ${JSON.stringify(route)},\n`);
}

const scope = operations.flatMap((each) => each.parameters ?? []).filter(({ name }) => SCOPE.includes(name));
const $defs = Object.fromEntries([
  ...[...returned].map((name) =>
    shape(name, { ...shapes[name], required: Object.keys(shapes[name].properties ?? {}) }),
  ),
  ...[...accepted].map((name) => shape(inputName(name), asInput(shapes[name]))),
  shape("Scope", parameterFields(scope.slice(0, SCOPE.length))),
]);
const types = await compile({ ...object(methods), $defs }, "Operations", {
  additionalProperties: false,
  bannerComment: BANNER,
  ignoreMinAndMaxItems: true,
  style: { printWidth: 120 },
  unreachableDefinitions: true,
});

const folder = process.argv[2];
mkdirSync(`${folder}/src`, { recursive: true });
writeFileSync(
  `${folder}/api.d.ts`,
  types
    .replace(/( \*\n)? \* This interface was referenced by .*\n.*\n/g, "")
    .replace(/\/\*\*\n \*\/\n/g, "")
    .replace(/\/\*\*\n +\* (.*)\n +\*\//g, "/** $1 */"),
);
writeFileSync(
  `${folder}/src/routes.ts`,
  `${BANNER}\nimport type { Route } from "./client.js";\n\nexport const ROUTES: Record<string, Route> = {\n${routes.join("")}};\n`,
);
