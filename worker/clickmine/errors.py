"""Faults that the user can mend."""

from pydantic import ValidationError


class ClickmineError(Exception):
    """Its message is one line that names the cause, the place and the mend."""


class SettingsError(ClickmineError, ValueError):
    """A setting is unknown, out of range, or at odds with another."""

    @classmethod
    def explaining(cls, error: ValidationError) -> "SettingsError":
        first = error.errors()[0]
        name = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            return cls(f"there is no setting {name!r}")
        cause = first["msg"].removeprefix("Value error, ")
        return cls(f"{name}: {cause}" if name else cause)
