"""The settings that only files have."""

from typing import Literal

from pydantic import Field

from clickmine.model.settings import Settings

SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "bar": "|"}


class FileSettings(Settings):
    file_format: Literal["jsonl", "csv", "parquet", "spmf", "sessions"] | None = Field(
        None, description="jsonl, csv, parquet, spmf or sessions; found from the content unless set."
    )
    separator: Literal["space", "tab", "comma", "semicolon", "bar"] | None = Field(
        None, description="Between the items of a session on a line: space, tab, comma, semicolon or bar."
    )
    skip_bad_rows: bool = Field(False, description="Report each row that can't be read and go on, not stop.")
