"""Plotly figures: graded tables in, a figure out. A point that can be clicked carries its id as customdata."""
