"""Where data lives, read from `DUALDIV_*` environment variables."""

from pathlib import Path

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from dualdiv.core.vocabulary import LEAST_CROWD


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="DUALDIV_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(Path("dualdiv-data"), description="Holds the SQLite file and the snapshots.")
    database_url: SecretStr | None = Field(None, description="A PostgreSQL URL, to use in place of SQLite.")
    config: Path | None = Field(None, description="A file to read in place of `dualdiv.toml` in the data folder.")
    templates: Path | None = Field(None, description="A TOML file of sentences that replace the built-in ones.")
    crowd: int = Field(
        LEAST_CROWD,
        ge=LEAST_CROWD,
        le=1000,
        description="The fewest private people whom a score or a sentence rests on.",
    )

    @property
    def snapshot_dir(self) -> Path:
        return self.data_dir / "snapshots"
