"""The JSON Schema of a snapshot, from its types. As a program, it prints it."""

import json
from typing import Any

import msgspec

from clickmine.analysis.sections import SECTIONS
from clickmine.model.snapshot.snapshot import Heading

_DESCRIPTION = (
    "One key's patterns at one moment. Key, window.total and any window.until_ts name it. Fields may be added."
)


def snapshot_schema() -> dict[str, Any]:
    whole = msgspec.defstruct("Snapshot", [(kind.name, kind.json_type()) for kind in SECTIONS], bases=(Heading,))
    _, types = msgspec.json.schema_components([whole])
    own = types.pop("Snapshot") | {"description": _DESCRIPTION}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **own, "$defs": types}


if __name__ == "__main__":
    print(json.dumps(snapshot_schema(), indent=2))
