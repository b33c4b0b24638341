"""The settings that only files have."""

from typing import Literal

from pydantic import Field

from clickmine.model.settings import Settings


class FileSettings(Settings):
    file_format: Literal["jsonl", "csv", "parquet", "spmf", "sessions"] | None = Field(
        None, description="jsonl, csv, parquet, spmf or sessions; found from the content unless set."
    )
    skip_bad_rows: bool = Field(False, description="Report each row that can't be read and go on, not stop.")
