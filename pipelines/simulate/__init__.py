"""One 3D scene, ray-cast into a scan with exact truth."""
