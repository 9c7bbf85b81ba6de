"""Every setting of the service. Each is the environment variable `KEEPSIGHT_<NAME>`."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

MIB = 1024**2
GIB = 1024**3
_SHORTEST_SECRET = 16
_FEWEST_SECRET_SYMBOLS = 5


class ServiceSettings(BaseSettings):
    """What the API, the workers and `keepsight serve` read from the environment."""

    model_config = SettingsConfigDict(
        env_prefix="KEEPSIGHT_",
        env_ignore_empty=True,
        frozen=True,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
    )

    redis_url: str | None = Field(default=None, repr=False)
    """The durable Redis that holds sessions: one server, or any node of a cluster."""
    queue_url: str | None = Field(default=None, repr=False)
    """The memory-only Redis that holds frames in flight: one server, not a cluster."""
    media_url: str | None = None
    """Where videos, job results and older history go: a folder or `s3://bucket/prefix`. Default:
    `media` in the data folder."""
    data_dir: Path = Field(default_factory=lambda: user_data_path("keepsight"))
    """The folder for media, and for the Redis files of `keepsight serve`."""
    model_dir: Path | None = None
    """The folder of the networks' weights. Default: `models` in the user's data folder."""
    model_mirror: str | None = Field(default=None, repr=False)
    """An address to download weights from, in place of their publishers."""
    download_models: bool = True
    """Whether a command downloads missing weights when it starts."""

    api_keys: Annotated[tuple[tuple[str, SecretStr], ...], NoDecode] = ()
    """Comma-separated `name:secret` pairs. Keys with one name share sessions."""
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()
    """Comma-separated origins of the other sites whose pages may call the API."""
    token_seconds: PositiveInt = 900
    """How long a browser's token lasts."""

    max_frame_bytes: PositiveInt = 128 * MIB
    """The body of one frame."""
    max_pixels: PositiveInt = 50_000_000
    """Width times height of an image or a video. 8K is 33 million."""
    max_video_bytes: PositiveInt = 16 * GIB
    """The body of one upload."""
    max_detections_bytes: PositiveInt = 64 * MIB
    """The detections file of one upload."""
    max_objects: PositiveInt = 500
    """Objects in one request, and tracks in a session beyond which new objects are refused."""
    max_detections: PositiveInt = 2000
    """Detections in one frame."""
    max_sessions: PositiveInt = 100_000
    """Sessions of one key name."""
    max_pending_jobs: PositiveInt = 1000
    """Jobs queued or running in one session."""
    max_queue: PositiveInt = 256
    """Requests that one API process lets wait for a worker."""
    max_session_queue: PositiveInt = 32
    """Requests of one session that one API process lets wait."""
    max_queue_bytes: PositiveInt = 512 * MIB
    """Bytes of request bodies that one API process holds in memory."""
    max_streams: PositiveInt = 1000
    """Event streams, WebSockets, uploads and waits for a video, on one API process."""
    request_seconds: PositiveFloat = 30
    """How long a request may wait for a worker, or stall while it sends its body."""

    history_days: PositiveFloat | None = None
    """Days for which a session keeps live results, events and rows of ended tracks. Unset: 30, and
    the last 10,000 results, 10,000 events and 100,000 rows at any age."""
    history_bytes: PositiveInt = 4 * GIB
    """Compressed size of that history, for each session. Beyond it, the oldest results go first."""
    history_frames: PositiveInt | None = None
    """Keeps only this many results of live frames, in Redis, whatever their age."""
    history_events: PositiveInt | None = None
    """Keeps only this many events, likewise."""
    history_tracks: PositiveInt | None = None
    """Keeps only this many rows of ended tracks, likewise."""

    worker_cache_bytes: PositiveInt = 64 * MIB
    """Saved size of the sessions that a worker keeps loaded."""
    job_commit_seconds: PositiveFloat = 1
    """How often a job saves its progress and lets another job take a turn."""
    job_niceness: NonNegativeInt = 10
    """How far video jobs give way to live frames, from 0 (equal shares of a core) to 19."""
    heartbeat_file: Path | None = None
    """A file that a healthy process touches each second, for a container's health check."""
    frozen_seconds: PositiveFloat = 30
    """How long a process may show no sign of life before its supervisor replaces it."""
    redis_memory_bytes: PositiveInt | None = None
    """`maxmemory` of each Redis that `serve` starts. Default: a quarter of the machine's memory."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """`debug` adds a line for each frame, read and probe."""

    @property
    def media_location(self) -> str:
        return self.media_url or str(self.data_dir / "media")

    @field_validator("api_keys", mode="before")
    @classmethod
    def _split_keys(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        pairs = [entry.partition(":") for entry in value.split(",") if entry.strip()]
        keys = [(name.strip(), secret.strip()) for name, _, secret in pairs]
        if not keys or not all(name and secret for name, secret in keys):
            raise ValueError("write each key as name:secret, with commas between keys")
        if len({secret for _, secret in keys}) < len(set(keys)):
            raise ValueError("two names have the same secret; give each its own")
        for name, secret in keys:
            if len(secret) < _SHORTEST_SECRET or len(set(secret)) < _FEWEST_SECRET_SYMBOLS:
                raise ValueError(
                    f"the secret of {name!r} is easy to guess. Use at least {_SHORTEST_SECRET} "
                    "random characters, as from `openssl rand -hex 24`"
                )
        return keys

    @field_validator("redis_url", "queue_url")
    @classmethod
    def _check_redis_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        if "sentinel" in url.partition("://")[0] and "://" in url:
            raise ValueError("Sentinel is not supported. Give an address that follows the primary")
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("redis", "rediss", "unix") and parts.port != 0
        except ValueError:  # Its text may quote a password.
            valid = False
        if not valid:
            raise ValueError(
                "write redis[s]://[USER:PASSWORD@]HOST[:PORT] or unix:///PATH, and percent-encode "
                "special characters in the password"
            )
        return url

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        return [origin.strip().rstrip("/") for origin in value.split(",") if origin.strip()]
