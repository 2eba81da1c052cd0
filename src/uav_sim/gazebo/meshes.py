"""Triangles as Wavefront files, painted from straight above."""

from pathlib import Path

import numpy as np

from uav_core.arrays import Array
from uav_core.camera import transform_points
from uav_core.pictures import write_picture
from uav_sim.solids import normals


def write_mesh(file: Path, triangles: Array, share_from_ground: Array) -> None:
    """`share_from_ground` maps east and north to shares of a texture's width and height, from its top left."""
    corners, outward = triangles.reshape(-1, 3), normals(triangles)
    across, down = transform_points(share_from_ground, corners[:, :2]).clip(0, 1).T
    numbers = np.arange(len(corners))
    with file.open("w", encoding="utf-8") as text:
        np.savetxt(text, corners, "v %.3f %.3f %.3f")
        np.savetxt(text, np.column_stack([across, 1 - down]), "vt %.6f %.6f")
        np.savetxt(text, outward / np.linalg.norm(outward, axis=1, keepdims=True), "vn %.3f %.3f %.3f")
        faces = np.column_stack([numbers, numbers, numbers // 3]).reshape(-1, 9) + 1
        np.savetxt(text, faces, "f" + " %d/%d/%d" * 3)


def write_textures(stem: Path, picture: Array) -> None:
    """From red, green, blue and heat."""
    picture = picture.clip(0, 255).astype(np.uint8)
    write_picture(stem.with_name(f"{stem.name}-rgb.png"), picture[..., :3])
    write_picture(stem.with_name(f"{stem.name}-ir.png"), picture[..., [3, 3, 3]])
