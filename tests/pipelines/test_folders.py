import os

import numpy as np
import pytest
from PIL import Image

from pipelines import folders
from pipelines.errors import InputError
from pipelines.folders import find_files
from pipelines.input_names import input_names
from pipelines.inputs import gather
from pipelines.request import Options, Request
from pipelines.video.positions import Placement
from tests.builders import write_video


def filled(folder, *names, size=10):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"0" * size)
    return folder


def names(paths, folder):
    return [path.relative_to(folder).as_posix() for path in paths]


def test_a_folder_gives_what_can_be_analysed_in_order_and_counts_the_rest(tmp_path):
    wanted = ["a/9.JPG", "a/10.jpg", "b/9.JPG", "north.laz", "run.bag.active", "run.mp4"]
    litter = ["Thumbs.db", "a/._9.JPG", "__MACOSX/a/9.JPG", "notes.txt", "out/north.labelled.laz"]
    filled(tmp_path, *wanted, *litter, "ros2/ros2_0.db3", "ros2/metadata.yaml", "w/workspace.sqlite", "w/picture.jpg")
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.jpg")
    found = find_files([tmp_path, tmp_path / "run.mp4"])
    assert names(found.files, tmp_path) == [*wanted[:4], "ros2", *wanted[4:]]
    assert found.notes == ("Files skipped: 8 (loop, notes.txt, north.labelled.laz, pipe.jpg, w and 3 more).",)
    assert input_names(found.files[:3], "abc") == ("a/9.JPG", "10.jpg", "b/9.JPG")


def test_text_in_a_folder_is_a_scan_only_where_nothing_else_is(tmp_path):
    filled(filled(tmp_path, "README.txt"), "ring1.txt", "ring2.csv", size=200_000)
    assert names(find_files([tmp_path]).files, tmp_path) == ["ring1.txt", "ring2.csv"]
    found = find_files([filled(tmp_path, "run.mp4")])
    assert names(found.files, tmp_path) == ["run.mp4"] and "only when it is named" in found.notes[0]


def test_litter_that_a_wildcard_brings_is_skipped_and_another_named_file_is_refused(tmp_path):
    filled(tmp_path, "1.jpg", "._1.jpg", "Thumbs.db", "metadata.yaml")
    assert len(find_files(sorted(tmp_path.iterdir())).skipped) == 3
    with pytest.raises(InputError, match=r"plan\.pdf is not a known kind"):
        find_files(sorted(filled(tmp_path, "plan.pdf").iterdir()))


def test_folders_that_cannot_be_used_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="holds no scan, video, picture or bag"):
        find_files([filled(tmp_path, "Thumbs.db")])
    with pytest.raises(InputError, match=r"caf\?\.jpg has a name that is not UTF-8"):
        find_files([filled(tmp_path, os.fsdecode(b"caf\xe9.jpg"))])
    monkeypatch.setattr(folders, "MOST_FILES", 2)
    with pytest.raises(InputError, match="more than 2 files"):
        find_files([filled(tmp_path, "1.jpg")])


def test_a_folder_names_its_inspection_and_its_note_outlasts_analysing_again(workspace, tmp_path):
    folder = filled(tmp_path / "2027.01.02", "Thumbs.db")
    Image.fromarray(np.zeros((4, 4), np.uint8)).save(folder / "1.png")
    first, inputs, _ = gather(workspace, Request(files=(folder,)), lambda *_: None)
    assert (first.title, first.options.left_out) == ("2027.01.02", ("Files skipped: 1 (Thumbs.db).",))
    assert gather(workspace, first, lambda *_: None)[:2] == (first, inputs)
    with pytest.raises(InputError, match=r"2\.png cannot be read as a picture"):
        gather(workspace, Request(files=(filled(folder, "2.png"),)), lambda *_: None)


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        (Options(placements=(Placement(chainage_m=5),)), "has no odometry, so --video-start needs --speed"),
        (Options(topics=("/camera",)), "none of the files is a ROS bag"),
    ],
)
def test_what_only_a_bag_takes_is_refused_for_a_video(workspace, tmp_path, options, fault):
    with pytest.raises(InputError, match=fault):
        gather(workspace, Request(files=(write_video(tmp_path / "a.mp4"),), options=options), lambda *_: None)
