"""The OpenAPI document as one page, which needs no script and no internet."""

import json
import re
from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

STYLE = """\
:root { color-scheme: light dark; --line: #8884; --soft: #8882; --accent: light-dark(#0b6b61, #6fd3c5); }
body { font: 15px/1.55 system-ui, sans-serif; max-width: 58rem; margin: 2rem auto; padding: 0 1rem; }
a { color: var(--accent); }
nav { display: flex; flex-wrap: wrap; gap: .25rem 1rem; }
h2 { margin-top: 2.5rem; }
code { font: 13px ui-monospace, monospace; overflow-wrap: anywhere; }
details { border: 1px solid var(--line); border-radius: 8px; margin: .4rem 0; padding: .5rem .8rem; }
summary { cursor: pointer; }
summary b { display: inline-block; width: 4.2rem; font-size: 12px; color: var(--accent); }
summary span, small { opacity: .75; }
summary span { margin-left: .8rem; }
table { width: 100%; border-collapse: collapse; margin: .4rem 0 .8rem; }
td { border-top: 1px solid var(--soft); padding: .3rem .6rem .3rem 0; vertical-align: top; }
td:first-child { width: 24%; }
td:nth-child(2) { width: 32%; }
h4 { margin: .8rem 0 0; }
"""

Schema = Mapping[str, Any]


def render(document: Schema) -> str:
    sections: dict[str, list[str]] = {}
    shapes = document["components"]["schemas"]
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            sections.setdefault(operation["tags"][0], []).append("".join(_operation(method, path, operation, shapes)))
    sections["Shapes"] = [
        f'<h3 id="{escape(name)}">{escape(name)}</h3>{_prose(shape.get("description", ""))}{_fields(shape)}'
        for name, shape in shapes.items()
    ]
    title = escape(document["info"]["title"])
    links = "".join(f'<a href="#section-{number}">{escape(name)}</a>' for number, name in enumerate(sections))
    body = "".join(
        f'<h2 id="section-{number}">{escape(name)}</h2>{"".join(parts)}'
        for number, (name, parts) in enumerate(sections.items())
    )
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title} API</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f'<link rel="stylesheet" href="docs.css"><h1>{title} API</h1>{_prose(document["info"]["description"])}'
        f'<nav>{links}<a href="openapi.json">openapi.json</a></nav>{body}</html>'
    )


def _operation(method: str, path: str, operation: Schema, shapes: Schema) -> Iterator[str]:
    yield f"<details><summary><b>{method.upper()}</b><code>{escape(path)}</code>"
    yield f"<span>{escape(operation['summary'].capitalize())}</span></summary>"
    yield _prose(operation.get("description", ""))
    if parameters := operation.get("parameters"):
        rows = (_row(given["name"], given["schema"], required=given["required"]) for given in parameters)
        yield f"<h4>Parameters</h4><table>{''.join(rows)}</table>"
    for media_type, content in operation.get("requestBody", {}).get("content", {}).items():
        schema = content["schema"]
        shape = shapes.get(schema.get("$ref", "").rpartition("/")[2], schema)
        yield f"<h4>Body <small>{escape(media_type)}</small></h4>{_fields(shape)}"
    for status, response in operation["responses"].items():
        if status.startswith("2"):
            contents = response.get("content", {}).items()
            forms = (_type(body["schema"]) if body.get("schema") else escape(kind) for kind, body in contents)
            yield f"<h4>Response <small>{status}</small></h4><p><code>{', or '.join(forms) or 'Empty'}</code></p>"
    yield "</details>"


def _fields(shape: Schema) -> str:
    required = shape.get("required", ())
    rows = "".join(_row(name, field, required=name in required) for name, field in shape.get("properties", {}).items())
    return rows and f"<table>{rows}</table>"


def _row(name: str, schema: Schema, *, required: bool) -> str:
    default = schema.get("default")
    remark = "required" if required else f"default {json.dumps(default)}" if isinstance(default, int | float) else ""
    cells = (
        f"<code>{escape(name)}</code>",
        f"<code>{_type(schema)}</code> <small>{remark}</small>",
        _inline(schema.get("description", "")),
    )
    return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"


def _type(schema: Schema) -> str:
    if "$ref" in schema:
        name = escape(schema["$ref"].rpartition("/")[2])
        return f'<a href="#{name}">{name}</a>'
    if "anyOf" in schema:
        return " | ".join(_type(choice) for choice in schema["anyOf"] if choice.get("type") != "null")
    if "enum" in schema:
        return " | ".join(escape(json.dumps(choice)) for choice in schema["enum"])
    if schema.get("type") == "array":
        return f"[{_type(schema.get('items', {}))}]"
    return escape(schema.get("format") or schema.get("type") or "any")


def _prose(text: str) -> str:
    return "".join(f"<p>{_inline(paragraph)}</p>" for paragraph in text.split("\n\n") if paragraph)


def _inline(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
