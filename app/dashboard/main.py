"""The script that Streamlit runs for every page."""

from pathlib import Path

import streamlit as st

from app.dashboard import markup
from app.dashboard.selection import HOME_PAGE, INSPECTION_PAGE
from pipelines.faults import explain

st.set_page_config(page_title="Tunnelscope", page_icon=Path(__file__).with_name("icon.svg"), layout="wide")
st.logo(Path(__file__).with_name("logo.svg"))
st.html(Path(__file__).with_name("style.css"))

page = st.navigation(
    [
        st.Page(HOME_PAGE, title="Inspections", default=True),
        st.Page(INSPECTION_PAGE, title="Inspection", visibility="hidden"),
        st.Page("views/live.py", title="Live"),
        st.Page("views/add.py", title="Add inspection"),
        st.Page("views/limits.py", title="Limits"),
    ],
    position="top",
)
try:
    page.run()
except Exception as error:
    markup.fault(explain(error))
