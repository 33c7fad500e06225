"""Every setting. Each is read from the variable STOKER_<NAME>."""

from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

Secret = Annotated[SecretStr, Field(min_length=16)]  # too long to be guessed


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="STOKER_", env_ignore_empty=True)

    database_url: SecretStr = Field(description="Postgres, as a postgresql:// URL.")
    amqp_url: SecretStr | None = Field(None, description="RabbitMQ, as an amqp:// or amqps:// URL.")
    secret_key: Secret = Field(description="The secret from which all keys are derived.")
    old_secret_keys: list[SecretStr] = Field([], description="Earlier secrets, still used for reading. A JSON list.")

    auth: Literal["token", "keystone"] = Field("token", description="How callers prove who they are.")
    token: Secret | None = Field(None, description="The shared X-Auth-Token of token mode.")
    metrics_token: Secret | None = Field(None, description="The bearer token that opens /metrics, and nothing else.")
    cloud: str | None = Field(None, description="The entry of clouds.yaml that Stoker acts as.")
    region: str | None = Field(None, description="The region to use, in place of the entry's `region_name`.")
    interface: Literal["public", "internal", "admin"] | None = Field(
        None, description="`public`, `internal` or `admin`, in place of the entry's `interface`."
    )
    cloud_concurrency: int = Field(32, gt=0, description="Calls that one process sends to one service at once.")
    cloud_timeout_seconds: float = Field(120, gt=0, description="How long one call to a service may take.")
    public_url: str | None = Field(None, pattern="^https?://.", description="The address handed to guests.")
    abandon_and_adopt: bool = Field(False, description="Whether users may abandon stacks, and adopt objects.")
    environment_dir: Path | None = Field(None, description="A folder of environments for every stack.")
    log_level: Literal["debug", "info", "warning", "error"] = Field("info", description="The least that is logged.")
    tracing: bool = Field(False, description="Whether traces are exported, as the OTEL_* variables say.")
    notification_url: SecretStr | None = Field(None, description="RabbitMQ for Heat's notifications, as a URL.")

    policy_file: Path | None = Field(None, description="In Keystone mode, rules that override the default policy.")
    token_cache_seconds: float = Field(300, ge=0, description="How long a Keystone token's validation is remembered.")
    trusted_proxies: list[IPv4Network | IPv6Network] = Field(
        [], description="Networks whose Forwarded and X-Forwarded-* headers are believed. A JSON list."
    )
    fetch_public: bool = Field(True, description="Whether templates may be fetched from public addresses.")
    fetch_networks: list[IPv4Network | IPv6Network] = Field(
        [], description="Networks, besides public ones, from which templates may be fetched. A JSON list."
    )
    fetch_seconds: float = Field(60, gt=0, description="How long fetching a template may take.")
    hidden_tags: list[str] = Field(["hidden"], description="Tags that keep a stack out of listings. A JSON list.")

    max_resources: int = Field(100_000, gt=0, description="Resources in a stack and all stacks below it.")
    max_request_bytes: int = Field(16 * 2**20, gt=0, description="Size of a request, and of a fetched document.")
    max_nesting: int = Field(10, ge=0, description="Levels of stacks below a root.")
    max_snapshots: int = Field(256, ge=0, description="Snapshots of a stack.")
    max_stacks: int = Field(10_000, gt=0, description="Root stacks in a project.")

    keep_deleted_days: float = Field(7, ge=0, description="How long a deleted stack and its events stay readable.")
    keep_events: int = Field(1000, gt=0, description="Events kept for a stack, besides ten for each of its resources.")
    keep_revisions: int = Field(100, gt=0, description="Entries kept in a stack's history.")

    timeout_mins: float = Field(60, gt=0, description="Time allowed for an operation that names none.")
    lease_seconds: float = Field(10, gt=0, description="How long a silent worker keeps its tasks.")
    sweep_seconds: float = Field(1, gt=0, description="How often a worker looks for tasks that nobody runs.")
    conflict_seconds: float = Field(60, ge=0, description="How long a conflict in the cloud is retried.")
    retry_seconds: float = Field(600, ge=0, description="How long a passing error of the cloud is retried.")
    twin_seconds: float = Field(120, ge=0, description="How long after a lost create the cloud is searched again.")
    worker_slots: int = Field(256, gt=0, description="Steps that one worker runs at once.")
