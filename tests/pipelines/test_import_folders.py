from pathlib import Path

import pytest
from PIL import Image

from pipelines import correcting, worker
from pipelines.errors import InputError
from pipelines.import_folders import confined, import_folders
from pipelines.request import Options, Request
from pipelines.store import inspections, jobs


@pytest.fixture
def allowed(tmp_path):
    for name in ("scans/a.las", "scans/run/1.jpg", "scans/.keys/b.las", "scans/leaky/1.jpg", "scans-old/c.las"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    links = {"near.las": "a.las", "far.las": "../scans-old/c.las", "old": "../scans-old", "run/again": "."}
    for name, target in (links | {"leaky/2.jpg": "../far.las"}).items():
        (tmp_path / "scans" / name).symlink_to(target)
    (tmp_path / "scans/indirect").mkdir()
    (tmp_path / "scans/indirect/more").symlink_to("../leaky")
    return tmp_path / "scans"


@pytest.mark.parametrize(("given", "read"), [("run/../a.las", "a.las"), ("near.las", "a.las"), ("run", "run")])
def test_a_path_inside_is_read_with_its_links_followed(allowed, given, read):
    assert confined(allowed / given, (allowed,)) == allowed / read


@pytest.mark.parametrize(
    "given", ["..", "../scans-old/c.las", "../absent.las", "far.las", "old/c.las", ".keys/b.las", "leaky", "indirect"]
)
def test_no_path_leads_outside(allowed, given):
    with pytest.raises(InputError, match="import_folders"):
        confined(allowed / given, (allowed,))


def test_a_shared_dashboard_reads_one_folder_until_others_are_named(workspace, allowed, monkeypatch):
    monkeypatch.chdir("/")
    assert import_folders(workspace, shared=True) == (workspace.root / "import",)
    personal = import_folders(workspace, shared=False)
    assert Path.home().resolve() in personal and Path("/") not in personal
    for written, folders in {f"['{allowed / 'run/again'}']": (allowed / "run",), "[]": ()}.items():
        (workspace.root / "site.toml").write_text(f"import_folders = {written}")
        assert import_folders(workspace, shared=True) == import_folders(workspace, shared=False) == folders


@pytest.mark.parametrize("given", ["run", "run/1.jpg"])
def test_a_link_put_in_a_files_place_after_submitting_is_refused_then_and_at_any_later_run(workspace, allowed, given):
    def outcome(job, linked):
        (allowed / "run/1.jpg").unlink()
        (allowed / "run/1.jpg").symlink_to(linked)
        worker.run_next(workspace)
        return jobs.find(workspace, job)

    inside, outside = allowed / "own.jpg", allowed.parent / "private.jpg"
    for path in (inside, outside):
        Image.new("RGB", (32, 32)).save(path)
    request = Request(
        files=(confined(allowed / given, (allowed,)),), options=Options(describe=False, within=(allowed,))
    )
    with inside.open("rb") as upload:
        job = jobs.submit_analysis(workspace, request, {"uploaded.jpg": upload})
    assert "outside the folders" in outcome(job, outside).message and not inspections.newest_first(workspace)
    jobs.retry(workspace, job)
    record = inspections.find(workspace, outcome(job, inside).inspection)
    assert "outside the folders" in outcome(correcting.measure_again(workspace, record), outside).message
