"""Faults done to a real workspace and its real processes, and the checks that nothing was lost.

Only processes that a trial started are ever signalled. `benchmarks/faults.py` runs all of it, and the tests a part.
"""
