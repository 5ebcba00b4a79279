"""The site's settings, from `site.toml` in the workspace."""

from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AnyHttpUrl, BaseModel, ConfigDict, Field, ValidationError, field_validator
from tzlocal import get_localzone

from pipelines.errors import InputError
from pipelines.store.workspace import Workspace
from pipelines.typed import read_toml

SITE_FILE = "site.toml"


class Site(BaseModel):
    """docs/settings.md says what each one means."""

    # A webhook's address is often its only secret, so no fault repeats what was given.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    time_zone: str | None = None
    webhook_url: str | None = Field(default=None, repr=False)
    keep_recordings_days: float | None = Field(default=None, gt=0, strict=True)
    low_disk_gb: float = Field(default=5.0, gt=0, strict=True)
    import_folders: tuple[Path, ...] | None = None
    sign_in: bool = Field(default=False, strict=True)
    host_names: tuple[str, ...] = ()

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone) if self.time_zone else get_localzone()

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            return ZoneInfo(name).key
        except (LookupError, OSError, ValueError):
            for known in available_timezones():
                if known.casefold() == name.strip().casefold():
                    return known
        raise ValueError("give a name such as Asia/Shanghai")

    @field_validator("webhook_url")
    @classmethod
    def _web_address(cls, url: str) -> str | None:
        try:
            if url.strip():
                AnyHttpUrl(url.strip())
        except ValidationError:
            raise ValueError("give an address that starts with https:// or http://") from None
        return url.strip() or None

    @field_validator("import_folders", "host_names", mode="before")
    @classmethod
    def _one_or_several(cls, given: object) -> object:
        listed = [given] if isinstance(given, str) else given
        if not isinstance(listed, list | tuple):
            raise ValueError("give a list in square brackets")
        return listed

    @field_validator("import_folders")
    @classmethod
    def _whole_paths(cls, folders: tuple[Path, ...]) -> tuple[Path, ...]:
        folders = tuple(folder.expanduser() for folder in folders)
        if not all(folder.is_absolute() for folder in folders):
            raise ValueError("give each folder's whole path")
        return folders

    @field_validator("host_names")
    @classmethod
    def _bare_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not all(name.strip() and not set(name) & set("/:*") for name in names):
            raise ValueError("give names such as tunnels.example.org, with no scheme, port or star")
        return tuple(name.strip().lower() for name in names)


def site_settings(workspace: Workspace) -> Site:
    """Read afresh at each call. Keys that the file leaves out keep their defaults."""
    path = workspace.root / SITE_FILE
    try:
        return Site.model_validate(read_toml(path))
    except FileNotFoundError:
        return Site()
    except ValidationError as fault:
        reason = "; ".join(f"{error['loc'][0]}: {_reason(error['type'], error['msg'])}" for error in fault.errors())
    except (OSError, ValueError) as fault:
        reason = str(fault)
    raise InputError(
        f"{path} does not hold usable settings ({reason}). "
        f"Write it as UTF-8 TOML with any of the keys {', '.join(Site.model_fields)}."
    )


def _reason(kind: str, message: str) -> str:
    return "no such key" if kind == "extra_forbidden" else message.removeprefix("Value error, ")
