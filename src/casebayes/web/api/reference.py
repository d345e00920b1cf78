"""The API's reference, drawn from its OpenAPI schema, for the app's page and for the manual."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from casebayes.reporting.document import Block, Document, Heading, Paragraph, Table

_COLUMNS = ["Name", "Type", "Notes"]


def reference(schema: Mapping[str, Any]) -> Document:
    """Each operation with its parameters, and then each shape that they name."""
    blocks: list[Block] = []
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            blocks += [Heading(f"{method.upper()} {path}"), *_operation(operation)]
    for name, shape in sorted(schema["components"]["schemas"].items()):
        if "enum" in shape:
            blocks += [Heading(name), Paragraph(f"{_type(shape)}.")]
        elif _is_named(name, schema) and not name.endswith("Page"):
            needed = shape.get("required", ()) if shape.get("additionalProperties") is False else ()
            rows = [_row(key, field, key in needed) for key, field in shape["properties"].items()]
            blocks += [Heading(_plain(name)), Table(_COLUMNS, rows)]
    return Document("API reference", blocks)


def _operation(operation: Mapping[str, Any]) -> Iterator[Block]:
    facts = [f"Roles: {', '.join(operation['x-roles'])}."]
    if body := operation.get("requestBody"):
        facts.append(f"Send: {_content(body)}.")
    status, answer = min(operation["responses"].items())
    facts.append(f"Answer: {status}, {_content(answer)}.")
    yield Paragraph(" ".join(operation["description"].split()))
    yield Paragraph(" ".join(facts))
    if asked := [each for each in operation["parameters"] if each["in"] == "query"]:
        rows = [_row(each["name"], each["schema"], each["required"]) for each in asked]
        yield Table(_COLUMNS, [[name, kind.removesuffix(" or null"), notes] for name, kind, notes in rows])


def _is_named(name: str, schema: Mapping[str, Any]) -> bool:
    return f"/schemas/{name}'" in repr(schema)


def _content(message: Mapping[str, Any]) -> str:
    body = message["content"].get("application/json")
    return _type(body["schema"]) if body else "a file"


def _row(name: str, field: Mapping[str, Any], required: bool) -> list[str]:
    default = field.get("default")
    notes = [
        "Required." if required else "",
        field.get("description", ""),
        "" if default in (None, "", []) else f"Default: {json.dumps(default)}.",
    ]
    return [name, _type(field), " ".join(filter(None, notes))]


def _type(field: Mapping[str, Any]) -> str:
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        return f"a page of {name.removesuffix('Page')}" if name.endswith("Page") else _plain(name)
    if "anyOf" in field:
        return " or ".join(map(_type, field["anyOf"]))
    if "enum" in field:
        return " or ".join(f'"{choice}"' for choice in field["enum"])
    if field["type"] == "array":
        return f"list of {_type(field['items'])}"
    return str(field.get("format", field["type"]))


def _plain(name: str) -> str:
    return name.removesuffix("Out")
