"""What every part of a result's JSON files has in common."""

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    """JSON has no NaN or infinity, so those are written as text."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings")
