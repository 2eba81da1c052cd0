"""A constant-velocity Kalman filter for many tracks at once. Noise is the same along both axes."""

from dataclasses import dataclass

from uav_core.arrays import Array, Table


@dataclass
class Steady(Table):
    xy: Array  # complex
    velocity: Array
    pp: Array  # the covariance of position and velocity along one axis
    pv: Array
    vv: Array

    def coast(self, dt: float, acceleration: float | Array) -> None:
        """`acceleration` is the density of its white noise."""
        self.xy += self.velocity * dt
        self.pp += dt * (2 * self.pv + dt * self.vv) + acceleration * dt**3 / 3
        self.pv += dt * self.vv + acceleration * dt**2 / 2
        self.vv += acceleration * dt

    def fix(self, rows: Array, z: Array, var: Array) -> None:
        pp, pv, innovation = self.pp[rows], self.pv[rows], z - self.xy[rows]
        gain, speed_gain = pp / (pp + var), pv / (pp + var)
        self.xy[rows] += gain * innovation
        self.velocity[rows] += speed_gain * innovation
        self.pp[rows], self.pv[rows] = gain * var, speed_gain * var
        self.vv[rows] -= speed_gain * pv
