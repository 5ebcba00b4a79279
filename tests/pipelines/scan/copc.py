"""Writes COPC, which laspy only reads: LAZ 1.4 with a chunk for each node of an octree, and an index of them."""

import struct

import laspy
import lazrs
import numpy as np
from laspy.vlrs.known import LasZipVlr
from laspy.vlrs.vlrlist import VLRList

LEVEL_SHARES = (0.05, 0.25, 0.7)


def write_copc(path, cloud):
    """`cloud` is laspy's, in point format 6. Each level of the tree takes a random share of its points."""
    cloud.update_header()
    header, layout = cloud.header, lazrs.LazVlr.new_for_compression(6, 0, True)
    middle, half = (header.mins + header.maxs) / 2, (header.maxs - header.mins).max() / 2 + 1e-3
    levels = np.random.default_rng(0).choice(len(LEVEL_SHARES), len(cloud), p=LEVEL_SHARES)
    cells = (cloud.xyz - middle + half) / (2 * half) * 2.0 ** levels[:, None]
    keys, node_of = np.unique(np.c_[levels, cells.astype(int)], axis=0, return_inverse=True)

    def write_header(index_at=0):
        facts = struct.pack("<5d2Q2d88x", *middle, half, half / 64, index_at + 60, 32 * len(keys), 0, 0)
        header.vlrs = VLRList([laspy.VLR("copc", 1, "", facts), LasZipVlr(layout.record_data())])
        header.are_points_compressed, header.start_of_first_evlr, header.number_of_evlrs = True, index_at, 1
        file.seek(0)
        header.write_to(file)

    with path.open("w+b") as file:
        write_header()
        compressor = lazrs.LasZipCompressor(file, layout)
        compressor.compress_chunks([cloud.points.array[node_of == node].tobytes() for node in range(len(keys))])
        compressor.done()
        file.seek(header.offset_to_point_data)
        index, at = b"", header.offset_to_point_data + 8
        for key, (count, size) in zip(keys, lazrs.read_chunk_table(file, layout), strict=False):
            index, at = index + struct.pack("<4iQ2i", *key, at, size, count), at + size
        index_at = file.seek(0, 2)
        VLRList([laspy.VLR("copc", 1000, "", index)]).write_to(file, as_extended=True)
        write_header(index_at)
    return path
