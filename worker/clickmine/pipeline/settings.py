"""What a key task needs to know."""

from dataclasses import dataclass, field

from pydantic import Field

from clickmine.ingest.settings import Duration, InputSettings
from clickmine.model.errors import SettingsError
from clickmine.model.mining_settings import MiningSettings
from clickmine.model.settings import Settings


class TaskSettings(Settings):
    snapshot_interval: Duration = Field(
        60.0, description="Publish a changed key after this long, or longer if little changed; 60s unless set."
    )
    shrink_after: Duration = Field(
        604_800.0,
        description="After the window is made smaller, keep the larger one's sessions so long; 7d unless set.",
    )
    matches: bool = Field(False, description="Send each session with a watched pattern, and its ids, to APP-matches.")
    max_open_sessions: int = Field(2_000_000, ge=1, description="Open sessions in one shuffle partition.")
    max_open_clicks: int = Field(
        20_000_000, ge=1, le=1_000_000_000, description="Clicks of open sessions in one shuffle partition."
    )
    max_keys: int = Field(20_000, ge=1, description="Keys in one shuffle partition.")
    search_memory_mb: int = Field(512, ge=0, description="Memory for the search trees that make steps quick.")


@dataclass(frozen=True)
class Plan:
    mining: MiningSettings = field(default_factory=MiningSettings.of)
    input: InputSettings = field(default_factory=InputSettings.of)
    task: TaskSettings = field(default_factory=TaskSettings.of)
    partitions: int = 1
    max_snapshot_bytes: int = 990_000
    max_dead_letter_bytes: int = 990_000

    def __post_init__(self) -> None:
        if self.task.matches and not self.mining.watch:
            raise SettingsError("--matches needs a pattern to match, as --watch 'cart !checkout'")
