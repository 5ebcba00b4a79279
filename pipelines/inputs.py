"""What each file of a request is, whether it can be read, and the digest of its content."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass, replace
from itertools import cycle
from pathlib import Path

from pipelines.errors import InputError
from pipelines.folders import find_files, input_kind, printable
from pipelines.input_names import content_of, with_camera
from pipelines.request import Options, Request
from pipelines.scan.read import open_scan
from pipelines.store import digests
from pipelines.store.digests import Stamp
from pipelines.store.inspections import Input, InputKind
from pipelines.store.workspace import Workspace
from pipelines.video.bags.files import parts_of
from pipelines.work import Progress, part_of

# Checking is decoding, and each thread may hold a whole picture.
CHECKING_THREADS = 4


@dataclass(frozen=True)
class _Choice:
    """What is taken from one bag. `named` are the user's topics that it has."""

    cameras: tuple[str, ...]
    has_odometry: bool
    named: frozenset[str]
    offered: str
    notes: tuple[str, ...]


def gather(
    workspace: Workspace, request: Request, progress: Progress
) -> tuple[Request, list[Input], dict[Path, Stamp]]:
    """The request as it is to be run and stored, its inputs, and each file's stamp from before it was read."""
    found, options = find_files(request.files), request.options
    kinds = {path: input_kind(path) for path in found.files}
    bags = {path: parts for path in found.files if (parts := parts_of(path))}
    stamps = {file: Stamp.of(file) for path in found.files for file in bags.get(path, [path])}
    stamps |= {path: _joint([stamps[part] for part in parts]) for path, parts in bags.items()}
    choices = {path: _choose(path, options.topics) for path in bags}
    _check_topics(options.topics, choices)
    _check_placements(kinds, choices, options)
    inputs = [
        replace(item, digest=with_camera(item.digest, camera)) if camera else item
        for item in _identify(workspace, kinds, bags, stamps, options, progress)
        for camera in (choices[item.path].cameras if item.path in bags else [None])
    ]
    # Analysing again names the files one by one, and keeps what was said about the rest.
    notes = (*found.notes, *(note for choice in choices.values() for note in choice.notes))
    options = options.model_copy(update={"left_out": tuple(dict.fromkeys((*options.left_out, *notes)))})
    first = request.files[0]
    name = request.name.strip() or printable(first.resolve().name if first.is_dir() else found.files[0].stem)
    return request.model_copy(update={"files": found.files, "name": name, "options": options}), inputs, stamps


def _joint(stamps: Sequence[Stamp]) -> Stamp:
    """A folder's own stamp does not change with the files in it."""
    sizes, modified, changed = zip(*map(astuple, stamps), strict=True)
    return Stamp(sum(sizes), max(modified), max(changed))


def _choose(path: Path, names: Sequence[str]) -> _Choice:
    from pipelines.video.bags.bag import Bag, listed
    from pipelines.video.bags.topics import USABLE_TYPES, choose_cameras, choose_odometry, named

    bag = Bag.open(path)
    chosen, others = ([camera.topic.name for camera in cameras] for cameras in choose_cameras(bag, names))
    usable = [topic for topic in bag.counts if topic.type in USABLE_TYPES]
    note = f"{path.name}: analysed {listed(chosen)}. Cameras not analysed: {listed(others)}. --topic chooses them."
    return _Choice(
        cameras=tuple(chosen),
        has_odometry=choose_odometry(bag, names) is not None,
        named=frozenset(name for name in names if any(named(topic, [name]) for topic in usable)),
        offered=listed(sorted(topic.name for topic in usable)),
        notes=(note,) * bool(others),
    )


def _check_topics(names: Sequence[str], choices: dict[Path, _Choice]) -> None:
    for name in names:
        if not choices:
            raise InputError(f"The topic {name} was given, and none of the files is a ROS bag. Leave it out.")
        if not any(name in choice.named for choice in choices.values()):
            path, choice = next(iter(choices.items()))
            raise InputError(
                f"{path.name} has no camera or odometry {name}. Give --topic with one of {choice.offered}."
            )


def _check_placements(kinds: dict[Path, InputKind], choices: dict[Path, _Choice], options: Options) -> None:
    moving = (path for path, kind in kinds.items() if kind == "video")
    videos = [path for path in moving for _ in (choices[path].cameras if path in choices else [path])]
    if (given := len(options.placements)) > 1 and given != len(videos):
        raise InputError(
            f"Positions were given {given} times, and the number of videos is {len(videos)}. "
            "Give --positions, --speed or --video-start once for all the videos, or once for each."
        )
    for path, placement in zip(videos, cycle(options.placements)):
        start_alone = placement.chainage_m is not None and placement.speed_m_per_s is None and not placement.log
        if start_alone and not (path in choices and choices[path].has_odometry):
            raise InputError(f"{path.name} has no odometry, so --video-start needs --speed. Give 0 for a fixed camera.")


def _identify(
    workspace: Workspace,
    kinds: dict[Path, InputKind],
    bags: dict[Path, list[Path]],
    stamps: dict[Path, Stamp],
    options: Options,
    progress: Progress,
) -> list[Input]:
    known = {path: digests.recall(workspace, path, stamps[path]) for path in kinds}
    # Every header before any digest: a bad last file should not cost a read of all the others.
    _check_all({path: kinds[path] for path in kinds if known[path] is None and path not in bags}, options, progress)
    inputs: list[Input] = []
    first_with: dict[str, Path] = {}
    for done, (path, kind) in enumerate(kinds.items()):
        part = part_of(progress, done / len(kinds), 1 / len(kinds))
        digest = content_of(known[path] or _digest(bags.get(path, [path]), stamps, part))
        # A camera's pictures can be the same, black ones above all, and each still gets its row.
        if first_with.setdefault(digest, path) != path and kind != "picture":
            raise InputError(f"{path.name} is a copy of {first_with[digest].name}. Leave one of them out.")
        inputs.append(Input(path, kind, digest, stamps[path].size_bytes))
    return inputs


def _digest(files: Sequence[Path], stamps: dict[Path, Stamp], progress: Progress) -> str:
    def of(done: int, path: Path) -> str:
        part = part_of(progress, done / len(files), 1 / len(files))
        return digests.digest_of_file(path, lambda read: part(read / stamps[path].size_bytes, f"Checking {path.name}"))

    each = [of(done, path) for done, path in enumerate(files)]
    return each[0] if len(each) == 1 else digests.digest_of_values(*each)


def _check_all(kinds: dict[Path, InputKind], options: Options, progress: Progress) -> None:
    # Decoders are imported on use: they take long to load, and a cached run needs none.
    for path, kind in kinds.items():
        if kind == "scan":
            open_scan(path, options.scan.units, options.scan.up)
        elif kind == "video":
            from pipelines.video.read import first_frame

            first_frame(path)
    if pictures := [path for path, kind in kinds.items() if kind == "picture"]:
        from pipelines.video.pictures import check_picture

        with ThreadPoolExecutor(CHECKING_THREADS) as pool:
            for path, _ in zip(pictures, pool.map(check_picture, pictures), strict=True):
                progress(0, f"Checking {path.name}")
