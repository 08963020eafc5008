"""The JSON Schema of a profile, for completion in editors."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import NullableSchema, WithDefaultSchema

from harness.spec.profile import Profile


class _AsWritten(GenerateJsonSchema):
    """Leaves out nulls and parsed defaults, such as 60.0 for `60s`, which nobody may write."""

    def nullable_schema(self, schema: NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: WithDefaultSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def profile_schema() -> dict[str, Any]:
    required = (["arrivals"], ["mix"], ["replay"])
    return {
        "$schema": _AsWritten.schema_dialect,
        **Profile.model_json_schema(schema_generator=_AsWritten),
        "anyOf": [{"required": keys} for keys in required],
    }
