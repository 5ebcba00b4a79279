"""The page that adds an inspection."""

import os
from pathlib import Path
from typing import get_args

import streamlit as st

from app.commands._options import MOST_FPS
from app.dashboard import access, data, markup
from app.dashboard.access import Role
from app.dashboard.views.anchor import anchor_fields, to_anchor
from app.dashboard.views.jobs import await_job
from app.dashboard.views.placement import placement_fields, to_placement
from pipelines.errors import InputError
from pipelines.folders import SUFFIXES, find_files
from pipelines.limits import read_limits
from pipelines.request import Options, Request
from pipelines.scan.settings import Labels, ScanSettings, Units, UpAxis
from pipelines.store import jobs
from pipelines.store.designs import all_designs
from pipelines.video.positions import Placement

LEAST_FPS = 0.01
LABELLERS: dict[Labels, str] = {
    "both": "Networks and geometry",
    "network": "MFPNet alone",
    "geometry": "Geometry alone",
}


def show() -> None:
    access.require(Role.OPERATOR)
    markup.title("Add inspection", "Scans are measured. Videos, pictures and ROS bags are searched for hazards.")
    with st.form("add", border=False, enter_to_submit=False):
        by_upload, by_path = st.columns(2, gap="large")
        with by_upload:
            uploads = st.file_uploader("Upload scans, videos, pictures and bags", accept_multiple_files=True)
            markup.quiet(" ".join(f"{kind.title()}s: {' '.join(sorted(own))}." for kind, own in SUFFIXES.items()))
        with by_path:
            paths = st.text_area("Or give paths of files or folders on this machine, one on each line", height=68)
            allowed = ", ".join(map(str, access.folders())) or "none"
            markup.quiet(f"Of any size. They are read where they are, and not copied. Allowed folders: {allowed}.")
        where, how = st.columns(2, gap="large")
        with where:
            left, right = st.columns(2)
            name = left.text_input("Name", placeholder="The first file's")
            surveyed_on = right.date_input("Survey date", None, "1970-01-01", format="YYYY-MM-DD")
            left, right = st.columns(2)
            line = left.text_input("Line", placeholder="Optional")
            track = right.text_input("Track", placeholder="Optional, such as Up")
            anchor = anchor_fields()
            reverse = st.checkbox("Reverse: chainage rises towards the end that was recorded first")
        with how:
            settings = _scan_fields(reverse)
            left, right = st.columns(2)
            topics = left.text_input(
                "Bag topics", placeholder="The likeliest", help="Cameras and odometry, separated by spaces."
            )
            fps = right.number_input("Frames a second", LEAST_FPS, float(MOST_FPS), Options().fps, 1.0, "%g")
            describe = st.checkbox("Write scene reports", value=True)
        with where.expander("Where the videos were taken"):
            typed = placement_fields()
            markup.quiet("A bag with odometry needs no speed.")
        limits = ""
        if access.may(Role.ADMINISTRATOR):
            limits = how.expander("Limits of its own").text_input("TOML file", placeholder="The workspace's limits")
        if not st.form_submit_button("Analyse", type="primary"):
            return
    if len({upload.name for upload in uploads}) < len(uploads):
        raise InputError("Two uploaded files have the same name. Remove or rename one.")
    # Whether a start needs a speed depends on the files, and is checked with them.
    placement = to_placement(*typed, odometry=True)
    options = Options(
        scan=settings,
        anchor=to_anchor(*anchor),
        limits=read_limits(_path(limits)) if limits.strip() else None,
        fps=fps,
        placements=(placement,) * (placement != Placement()),
        describe=describe,
        within=access.folders(),
        surveyed_on=surveyed_on,
        track=track.strip(),
        topics=tuple(topics.replace(",", " ").split()),
    )
    files = tuple(_path(text) for text in paths.splitlines() if text.strip())
    if files:
        find_files(files)  # a typing slip is best shown while the form is still filled in
    request = Request(files=files, name=name, line=line, options=options)
    await_job(jobs.submit_analysis(data.workspace(), request, {upload.name: upload for upload in uploads}))


def _scan_fields(reverse: bool) -> ScanSettings:
    designs = {design.name: design for design in all_designs(data.workspace())}
    left, right = st.columns(2)
    design = left.selectbox("Ring design", list(designs), index=None, placeholder="Found from the scan")
    usual = list(LABELLERS).index(ScanSettings().labels)
    quicker = "Geometry is quicker, and knows no classes of fitting."
    labels = right.selectbox("Point labels", list(LABELLERS), usual, LABELLERS.__getitem__, help=quicker)
    left, right = st.columns(2)
    units = left.selectbox("Units", get_args(Units), index=None, placeholder="The file's own, else metres")
    up = right.selectbox("Vertical axis", get_args(UpAxis), index=None, placeholder="z, if the floor agrees")
    return ScanSettings(reverse, designs[design] if design else None, units, up, labels=labels)


def _path(text: str) -> Path:
    # File managers put quotes round a copied path.
    return access.importable(Path(os.path.expanduser(text.strip().strip("\"'"))))  # noqa: PTH111 - no fault for ~nobody


if __name__ == "__main__":
    show()
