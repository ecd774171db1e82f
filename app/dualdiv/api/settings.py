"""The server's own settings, read from `DUALDIV_*` environment variables."""

import re
from typing import Annotated

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode

from dualdiv.core.settings import Settings


class ServerSettings(BaseSettings):
    model_config = Settings.model_config

    api_key: SecretStr | None = Field(None, description="Callers must send this, or a token minted with it.")
    cors_origins: Annotated[tuple[str, ...], NoDecode] = Field((), description="Sites whose pages may call the API.")
    access_log: bool = Field(True, description="Log every request, and not only those that the server failed.")
    rebuild_interval: float = Field(60, ge=0, le=10**6, description="Seconds between checks for a rebuild; 0 is never.")
    rebuild_share: float = Field(0.05, ge=0, description="Rebuild when this share of the preferences has changed.")

    @field_validator("api_key")
    @classmethod
    def _fits_in_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key is not None and not re.fullmatch(r"[!-~]+", key.get_secret_value()):
            raise ValueError("DUALDIV_API_KEY must be printable ASCII without spaces")
        return key

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, given: str | tuple[str, ...]) -> list[str]:
        listed = given.replace(",", " ").split() if isinstance(given, str) else given
        origins = [origin.lower().removesuffix("/") for origin in listed]
        for origin in origins:
            if not re.fullmatch(r"[a-z][a-z0-9+.-]*://[][a-z0-9_.:-]+", origin):
                raise ValueError(f"DUALDIV_CORS_ORIGINS lists origins such as https://app.example.com, not {origin!r}")
        return origins
