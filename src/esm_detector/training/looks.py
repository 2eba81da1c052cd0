"""Other cameras, light and weather for a crop. One real band stands in for the other, since real pairs are rare."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from esm_detector.architecture import MISSING_BAND_LEVEL
from uav_core.arrays import Array
from uav_core.pictures import Band, shows_ground

_LEVELS = np.linspace(0, 1, 256)
_GREY_AXIS = np.full(3, 3**-0.5)
_NOISE = np.random.default_rng(0).standard_normal((512, 512, 3), np.float32)


def choose_bands(bands: dict[Band, Array], rng: Generator) -> dict[Band, Array]:
    """Either band may go missing, turn useless, or be made from the other."""
    rgb, ir, draw = bands.get("rgb"), bands.get("ir"), rng.random()
    if rgb is None:
        assert ir is not None
        grey = cv2.cvtColor(ir, cv2.COLOR_GRAY2RGB)
        if draw < 0.12:
            return {"rgb": grey}
        return {"ir": ir} if draw > 0.22 else {"rgb": cv2.convertScaleAbs(grey, alpha=rng.uniform(0, 0.05)), "ir": ir}
    if ir is not None and not shows_ground(rgb):
        return bands if draw < 0.7 else {"ir": ir}
    if draw > 0.96:  # thermal crossover, or a capped lens
        return {"rgb": rgb, "ir": np.full(rgb.shape[:2], rng.integers(256), np.uint8)}
    if ir is None or rng.random() < 0.35:
        ir = _near_infrared(rgb, rng)
    return {"rgb": rgb} if draw < 0.48 else {"rgb": rgb, "ir": ir} if draw < 0.86 else {"ir": ir}


def vary(bands: dict[Band, Array], size_px: int, rng: Generator, plain: bool) -> Array:
    """The network's input (S, S, 4): RGB and IR. A `plain` one only has its levels changed a little."""
    crop = np.full((size_px, size_px, 4), MISSING_BAND_LEVEL, np.uint8)
    if plain:
        for band, picture in bands.items():
            levels = cv2.addWeighted(picture, rng.uniform(0.8, 1.2), picture, 0, rng.uniform(-20, 20))
            crop[..., slice(3) if band == "rgb" else 3] = levels
        return crop
    if "rgb" in bands:
        crop[..., :3] = _degrade(_relight(_recolour(bands["rgb"], rng), rng), rng)
    if "ir" in bands:
        ir = _degrade(_relight(~bands["ir"] if rng.random() < 0.1 else bands["ir"], rng), rng)
        misaligned_px = rng.normal(0, 1, 2).round().astype(int) * ("rgb" in bands)
        crop[..., 3] = np.roll(ir, misaligned_px, (0, 1))
    return crop


def _near_infrared(rgb: Array, rng: Generator) -> Array:
    """Mostly what red shows, with bright leaves."""
    grey, greenness = (cv2.transform(rgb, mix[None]) for mix in (rng.dirichlet([3, 1, 0.5]), np.array([-0.7, 1.7, -1])))
    return cv2.addWeighted(
        grey, rng.uniform(0.7, 1.1), cv2.blur(greenness, (3, 3)), rng.uniform(0, 2), rng.uniform(0, 35)
    )


def _recolour(rgb: Array, rng: Generator) -> Array:
    hue = Rotation.from_rotvec(_GREY_AXIS * (rng.uniform(-np.pi, np.pi) if rng.random() < 0.3 else rng.normal(0, 0.15)))
    saturation = 0 if rng.random() < 0.05 else np.exp(rng.normal(0.1, 0.4))
    colours = np.diag(rng.normal(1, 0.05, 3)) @ (saturation * hue.as_matrix() + (1 - saturation) / 3)
    return cv2.transform(rgb, colours)


def _relight(picture: Array, rng: Generator) -> Array:
    curve = _LEVELS ** np.exp(rng.normal(0, 0.3))
    pivot = curve[int(cv2.mean(picture)[0])]
    curve = (curve - pivot) * np.exp(rng.normal(0, 0.3)) + pivot * np.exp(rng.normal(0, 0.18))
    picture = cv2.LUT(picture, (np.clip(curve, 0, 1) * 255).astype(np.uint8))
    if rng.random() < 0.2:  # the shadow of a building
        mask = np.zeros(picture.shape[:2], np.uint8)
        cv2.fillPoly(mask, [(rng.uniform(-0.5, 1.5, (4, 2)) * len(mask)).astype(np.int32)], 1)
        cv2.copyTo(cv2.convertScaleAbs(picture, alpha=rng.uniform(0.35, 0.75)), mask, picture)
    return picture


def _degrade(picture: Array, rng: Generator) -> Array:
    draw = rng.random()
    if draw < 0.25:
        picture = cv2.GaussianBlur(picture, (5, 5), rng.uniform(0.4, 1.2))
    elif draw < 0.3:  # a moving camera
        streak = cv2.line(np.zeros((5, 5), np.float32), (2, 2), rng.integers(5, size=2).tolist(), [1.0])
        streak = streak + streak[::-1, ::-1]
        picture = cv2.filter2D(picture, -1, streak / streak.sum())
    elif draw < 0.5:
        amount = rng.uniform(0.3, 1.5)
        picture = cv2.addWeighted(picture, 1 + amount, cv2.blur(picture, (3, 3)), -amount, 0)
    if rng.random() < 0.25 and len(picture) < len(_NOISE):
        top, left = rng.integers(len(_NOISE) - len(picture), size=2)
        grain = _NOISE[top : top + len(picture), left : left + len(picture)] * rng.uniform(1, 6)
        picture = cv2.add(picture, grain if picture.ndim == 3 else grain[..., 0], dtype=cv2.CV_8U)
    if rng.random() < 0.25:
        _, jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 90))])
        picture = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_UNCHANGED))
    return picture
