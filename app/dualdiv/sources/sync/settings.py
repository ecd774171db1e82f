"""How to reach the services, read from `DUALDIV_*` environment variables."""

from pydantic import Field, HttpUrl, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


class SyncSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="DUALDIV_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    lastfm_api_key: SecretStr | None = Field(None, description="Required for Last.fm.")
    lastfm_url: HttpUrl = HttpUrl("https://ws.audioscrobbler.com/2.0/")
    lastfm_requests_per_second: float = Field(2, ge=0.1, lt=5, description="Last.fm suspends keys that ask faster.")
    listenbrainz_token: SecretStr | None = Field(None, description="Optional; may raise the rate limit.")
    listenbrainz_url: HttpUrl = HttpUrl("https://api.listenbrainz.org")
    listenbrainz_labs_url: HttpUrl = HttpUrl("https://labs.api.listenbrainz.org")
    listenbrainz_algorithm: str = Field(
        "session_based_days_7500_session_300_contribution_5_threshold_10_limit_100_filter_True_skip_30",
        description="Which of ListenBrainz's similar-artist models to read.",
    )
    contact: str | None = Field(None, pattern=r"^[!-~]+$", description="A URL or email address for the User-Agent.")

    @field_validator("lastfm_api_key", "listenbrainz_token")
    @classmethod
    def _one_word(cls, secret: SecretStr | None) -> SecretStr | None:
        """A pasted line break would make the HTTP library quote the whole secret in its error."""
        if secret is None:
            return None
        word = secret.get_secret_value().strip()
        if not (word.isascii() and word.replace("-", "").replace("_", "").isalnum()):
            raise ValueError("must hold only letters, digits, hyphens and underscores")
        return SecretStr(word)
