"""Describing endpoints in OpenAPI 3.1."""

from collections.abc import Iterable
from typing import Any

import msgspec

from budwood.runtime.serving.endpoints import Endpoint
from budwood.runtime.serving.messages import MAX_ID_CHARACTERS

_ID = {"type": "string", "minLength": 1, "maxLength": MAX_ID_CHARACTERS}


def document(endpoints: Iterable[Endpoint], version: str) -> dict[str, Any]:
    paths: dict[str, dict[str, Any]] = {}
    for endpoint in endpoints:
        methods = paths.setdefault(endpoint.path.replace(":path}", "}"), {})
        methods[endpoint.method.lower()] = {"operationId": endpoint.name, **operation(endpoint)}
    return {"openapi": "3.1.0", "info": {"title": "Budwood", "version": version}, "paths": paths}


def operation(endpoint: Endpoint) -> dict[str, Any]:
    responses = {
        str(success_status(endpoint)): {"description": "Success", **_content(endpoint.gives)},
        "4XX": {"description": "A bad request, with its cause", **_content(endpoint.fails)},
        "503": {"description": "The store is down", **_content(endpoint.fails)},
    }
    described: dict[str, Any] = {"summary": endpoint.summary, "responses": responses}
    if endpoint.takes is not None:
        described["requestBody"] = _content(endpoint.takes)
    if "{id" in endpoint.path:
        described["parameters"] = [{"name": "id", "in": "path", "required": True, "schema": _ID}]
    return described


def success_status(endpoint: Endpoint) -> int:
    return 204 if endpoint.gives is None else 200


def _content(kind: object) -> dict[str, Any]:
    """References are written out, since a router cannot add to its application's components."""
    if kind is None:
        return {}
    (schema,), named = msgspec.json.schema_components([kind], ref_template="{name}")

    def expand(node: Any) -> Any:
        if isinstance(node, dict):
            if "$ref" in node:
                return expand(named[node["$ref"]])
            return {key: expand(value) for key, value in node.items()}
        return list(map(expand, node)) if isinstance(node, list) else node

    media_type = "text/plain" if kind is str else "application/json"
    return {"content": {media_type: {"schema": expand(schema)}}}
