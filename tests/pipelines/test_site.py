from pathlib import Path

import pytest

from pipelines.errors import InputError
from pipelines.site import SITE_FILE, Site, site_settings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_read_as_people_write_and_save_them(workspace, encoding):
    assert site_settings(workspace) == Site()
    text = 'time_zone = "asia/shanghai "\r\nimport_folders = "~/隧道"\r\nkeep_recordings_days = 7\r\nwebhook_url = ""'
    (workspace.root / SITE_FILE).write_bytes(text.encode(encoding))
    site = site_settings(workspace)
    assert (site.zone.key, site.import_folders) == ("Asia/Shanghai", (Path.home() / "隧道",))
    assert (site.keep_recordings_days, site.webhook_url) == (7, None)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("signin = true", "signin: no such key"),
        ('sign_in = "no"', "sign_in: "),
        ('time_zone = "UTC+8"', "time_zone: give a name such as"),
        ("keep_recordings_days = 0", "greater than 0"),
        ('import_folders = ["scans"]', "whole path"),
        ('host_names = ["*"]', "no scheme, port or star"),
        ('webhook_url = "ftp://hooks.invalid/SECRET"', "starts with https://"),
        ('webhook_url = "https://hooks.invalid:SECRET/"', "starts with https://"),
        ("webhook_url = https://hooks.invalid/SECRET", "line 1"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(workspace, text, words):
    (workspace.root / SITE_FILE).write_text(text)
    with pytest.raises(InputError, match=words) as fault:
        site_settings(workspace)
    assert "SECRET" not in str(fault.value)
