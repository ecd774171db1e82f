"""Where data lives, read from `DUALDIV_*` environment variables."""

from pathlib import Path

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="DUALDIV_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Field(Path("dualdiv-data"), description="Holds the SQLite file and the snapshots.")
    database_url: SecretStr | None = Field(None, description="A PostgreSQL URL, to use in place of SQLite.")
    templates: Path | None = Field(None, description="A TOML file of sentences that replace the built-in ones.")

    @property
    def snapshot_dir(self) -> Path:
        return self.data_dir / "snapshots"
