"""Laser scans: read, axis, unroll, label, joints, steps."""
