"""One Gaussian belief about every systematic error: each sortie's pose, each leg's drift and the SAR pass's offset.

A sighting is its vehicle's place + J theta + noise, where J follows from the sighting's viewing geometry. Rows of J are
complex, and theta is real and scaled so that its prior is the unit Gaussian.
"""

import numpy as np
from scipy.sparse import csr_array

from uav_association.assignment import as_complex
from uav_association.fusion.sightings import Sightings
from uav_core.arrays import Array
from uav_core.settings import FusionSettings

_LEG_DRIFT_M = 0.35
_CAUTION = 2.0  # while matching, a pose or the pass may be this many times worse than stated
_PER_SORTIE, _PER_LEG, _SAR = 6, 2, 2


class Biases:
    def __init__(self, sightings: Sightings, sorties: int, settings: FusionSettings, sar_offset_m: float) -> None:
        self._sorties, self._position_m, self._sar_offset_m = sorties, settings.position_bias_m, sar_offset_m
        first_leg = _SAR + _PER_SORTIE * sorties
        size = first_leg + _PER_LEG * (sightings.leg.max(initial=-1) + 1)
        self._prior_var = np.ones(size)
        self._prior_var[:first_leg] = _CAUTION**2
        self.mean, self.covariance = np.zeros(size), np.diag(self._prior_var)

        from_nadir = as_complex(np.array([track.from_nadir for track in sightings.summary]))
        right = as_complex(np.array([track.camera_right for track in sightings.summary]))
        height = np.array([track.height_m for track in sightings.summary])
        one, level = np.ones(len(sightings)), np.radians(settings.level_bias_deg)

        def tilt(towards: Array) -> Array:
            return level * (height * towards + from_nadir * (from_nadir * towards.conj()).real / height)

        effects = np.column_stack([
            settings.position_bias_m * one, settings.position_bias_m * 1j * one,
            np.radians(settings.heading_bias_deg) * 1j * from_nadir, settings.height_bias_m * from_nadir / height,
            tilt(right), tilt(1j * right),
            _LEG_DRIFT_M * one, _LEG_DRIFT_M * 1j * one,
        ])  # fmt: skip
        columns = np.hstack([
            _SAR + _PER_SORTIE * sightings.sortie[:, None] + np.arange(_PER_SORTIE),
            first_leg + _PER_LEG * sightings.leg[:, None] + np.arange(_PER_LEG),
        ])  # fmt: skip
        self.of_sightings = self._rows(effects, columns)

    def of_cues(self, count: int) -> csr_array:
        return self._rows(
            np.tile([self._sar_offset_m, self._sar_offset_m * 1j], (count, 1)), np.tile([0, 1], (count, 1))
        )

    @property
    def sortie_shifts(self) -> Array:
        """Each sortie's position error."""
        per_sortie = self.mean[_SAR : _SAR + _PER_SORTIE * self._sorties].reshape(-1, _PER_SORTIE)
        return self._position_m * as_complex(per_sortie[:, :2])

    def variance(self, jacobian: csr_array) -> Array:
        """Per axis, of J theta."""
        used = np.unique(jacobian.indices)
        rows = jacobian[:, used]
        return np.asarray(rows.conj().multiply(rows @ self.covariance[np.ix_(used, used)]).sum(axis=1)).real.ravel() / 2

    def observe(self, jacobian: csr_array, residuals: Array, var: Array) -> None:
        """The Kalman update for residuals = J (theta - mean) + noise."""
        used = np.unique(jacobian.indices)
        rows = jacobian[:, used].toarray()
        weighted = rows.conj().T / var
        information, cross = (weighted @ rows).real, self.covariance[:, used]
        gain = cross @ np.linalg.inv(np.eye(len(used)) + information @ cross[used])
        self.mean += gain @ (weighted @ residuals).real
        self.covariance -= gain @ information @ cross.T

    def settle(self, sar_is_tied: bool) -> None:
        """Once the matching is done, trade the cautious prior for the stated one.

        A pass that is tied to the map keeps its wide prior, so that it moves onto the fleet and does not pull it.
        """
        stated = np.ones(len(self.mean))
        stated[:_SAR] = _CAUTION**2 if sar_is_tied else 1
        information = np.linalg.inv(self.covariance)
        self.covariance = np.linalg.inv(information + np.diag(1 / stated - 1 / self._prior_var))
        self.mean, self._prior_var = self.covariance @ (information @ self.mean), stated

    def _rows(self, values: Array, columns: Array) -> csr_array:
        starts = np.arange(len(values) + 1) * values.shape[1]
        return csr_array((values.ravel(), columns.ravel(), starts), shape=(len(values), len(self.mean)))
