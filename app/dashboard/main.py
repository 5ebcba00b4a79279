"""The script that Streamlit runs for every page."""

from pathlib import Path

import streamlit as st

from app.dashboard import markup
from app.dashboard.views import add, home, limits
from pipelines.faults import explain

st.set_page_config(page_title="Tunnelscope", page_icon=Path(__file__).with_name("icon.svg"), layout="wide")
st.logo(Path(__file__).with_name("logo.svg"))
st.html(Path(__file__).with_name("style.css"))

inspections = st.Page(home.show, title="Inspections", url_path="inspections", default=True)
page = st.navigation(
    [
        inspections,
        st.Page(lambda: add.show(then=inspections), title="Add inspection", url_path="add"),
        st.Page(limits.show, title="Limits", url_path="limits"),
    ],
    position="top",
)
try:
    page.run()
except Exception as error:
    markup.fault(explain(error))
