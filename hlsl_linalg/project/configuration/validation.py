"""What the schemas of configuration files and of device profiles say alike."""

import json

from pydantic import BaseModel

from hlsl_linalg.source.wording import suggestion


def schema_text(model: type[BaseModel], title: str) -> str:
    """A JSON Schema, for editors to complete and check a file with."""
    schema = model.model_json_schema() | {"title": title}
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2)


def keys_of(table: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in table.model_fields.items()]


def unknown_key(key: object, keys: list[str]) -> str:
    return f"unknown key{suggestion(str(key), keys) or '; the keys are ' + ', '.join(keys)}"


def mismatch(expected: str, found: object) -> str:
    return f"expected {expected}, but found {json.dumps(found, default=str, ensure_ascii=False)[:60]}"
