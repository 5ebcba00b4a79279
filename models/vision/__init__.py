"""The picture networks: low-light enhancement and segmentation."""
