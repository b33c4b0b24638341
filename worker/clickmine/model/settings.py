"""What every group of settings has in common."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from clickmine.model.errors import SettingsError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Validate settings. Raises SettingsError with a one-line cause."""
        try:
            return cls(**given)
        except ValidationError as error:
            first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            raise SettingsError(f"there is no setting {name!r}")
        if first["type"] == "missing":
            raise SettingsError(f"{name} is required; pass --{name.replace('_', '-')}")
        cause = first["msg"].removeprefix("Value error, ")
        raise SettingsError(f"{name}: {cause}" if name else cause)
