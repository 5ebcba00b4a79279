"""The page that adds an inspection."""

from pathlib import Path
from typing import get_args

import streamlit as st

from app.dashboard import data, markup
from app.dashboard.views.anchor import anchor_fields, to_anchor
from app.dashboard.views.jobs import await_job
from app.dashboard.views.placement import placement_fields, to_placement
from pipelines.errors import InputError
from pipelines.inputs import SUFFIXES, input_kind
from pipelines.request import Options, Request
from pipelines.scan.designs import shipped_designs
from pipelines.scan.settings import ScanSettings, Units, UpAxis
from pipelines.store import jobs
from pipelines.video.positions import Placement


def show() -> None:
    markup.title("Add inspection", "Scans are measured. Videos and pictures are searched for hazards.")
    designs = {design.name: design for design in shipped_designs()}
    with st.form("add", border=False, enter_to_submit=False):
        by_upload, by_path = st.columns(2, gap="large")
        uploads = by_upload.file_uploader("Upload scans, videos and pictures", accept_multiple_files=True)
        by_upload.caption(" ".join(f"{kind.title()}s: {' '.join(sorted(own))}." for kind, own in SUFFIXES.items()))
        paths = by_path.text_area("Or give paths on this machine, one on each line", height=68)
        by_path.caption("Files of any size. They are read where they are, and not copied.")
        where, how = st.columns(2, gap="large")
        with where:
            name = st.text_input("Name", placeholder="The first file's")
            line = st.text_input("Line", placeholder="Optional")
            anchor = anchor_fields()
        with how:
            design = st.selectbox("Ring design", list(designs), index=None, placeholder="Found from the scan")
            units = st.selectbox("Units", get_args(Units), index=None, placeholder="The file's own, else metres")
            up = st.selectbox("Vertical axis", get_args(UpAxis))
            reverse = st.checkbox("Reverse: chainage rises towards the end that was recorded first")
        with where.expander("Where the videos were taken"):
            typed = placement_fields()
        if not st.form_submit_button("Analyse", type="primary"):
            return
    if len({upload.name for upload in uploads}) < len(uploads):
        raise InputError("Two uploaded files have the same name. Remove or rename one.")
    settings = ScanSettings(reverse, designs[design] if design else None, units, up)
    placement = to_placement(*typed)
    options = Options(scan=settings, anchor=to_anchor(*anchor), placements=(placement,) * (placement != Placement()))
    request = Request(files=_paths(paths), name=name, line=line, options=options)
    await_job(jobs.submit_analysis(data.workspace(), request, {upload.name: upload for upload in uploads}))


def _paths(text: str) -> tuple[Path, ...]:
    # File managers put quotes round a copied path.
    lines = (line.strip().strip("\"'") for line in text.splitlines())
    paths = tuple(Path(line).expanduser().absolute() for line in lines if line)
    for path in paths:
        input_kind(path)  # a typing slip is best shown while the form is still filled in
    return paths


if __name__ == "__main__":
    show()
