"""Networks, class lists and shipped weights."""
