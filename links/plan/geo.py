"""Distances on the globe."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from common.distance import EARTH_RADIUS_MILES, great_circle_miles
from links.arrays import Columns, Floats, Ints

CELLS_AT_ONCE = 1_000_000  # The size of the matrix of centres by points that `close_pairs` holds.
LEAST_BAND_DEGREES = 1  # About 69 miles. Nearly every centre has its nearest point within that.


@dataclass(frozen=True, eq=False)
class Points(Columns):
    """Positions on the globe, in degrees."""

    latitude: Floats
    longitude: Floats

    def unit_vectors(self) -> Floats:
        """Return one row of (x, y, z) per point, on a sphere of radius 1."""
        north, east = np.radians(self.latitude), np.radians(self.longitude)
        return np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])


@dataclass(frozen=True, eq=False)
class ClosePairs(Columns):
    """Centres and the points near them, each by its index, grouped by centre."""

    centre: Ints
    point: Ints
    miles: Floats


def miles_between(a: Points, b: Points) -> Floats:
    """Return great-circle miles, rounded so that floating-point noise decides no tie and no inclusive limit."""
    return np.round(great_circle_miles(a, b, np, np.minimum), 9)


def close_pairs(centres: Points, radius_miles: Floats, points: Points) -> Iterator[ClosePairs]:
    """Yield, a few centres at a time, at least each centre's nearest points and those within its radius.

    One matrix product screens the pairs in a band of latitudes. At these sizes that takes less time than importing a
    k-d tree. Within what is yielded at once, centres and then points are in the order given.
    """
    if not len(points):
        return
    from_centres, to_points = centres.unit_vectors(), points.unit_vectors()
    angle = np.minimum(radius_miles / EARTH_RADIUS_MILES, np.pi)
    band_degrees = np.maximum(np.degrees(angle), LEAST_BAND_DEGREES)
    south, north = centres.latitude - band_degrees - 1e-3, centres.latitude + band_degrees + 1e-3
    by_latitude, step = np.argsort(centres.latitude), max(1, CELLS_AT_ONCE // len(points))
    for first in range(0, len(centres), step):
        group = np.sort(by_latitude[first : first + step])
        band = np.flatnonzero((points.latitude >= south[group].min()) & (points.latitude <= north[group].max()))
        cosine = from_centres[group] @ to_points[band].T
        nearest = cosine.max(axis=1, initial=-2)
        if (nearest < np.cos(np.radians(band_degrees[group]))).any():  # A nearer point may lie outside the band.
            band, cosine = np.arange(len(points)), from_centres[group] @ to_points.T
            nearest = cosine.max(axis=1)
        # The margin keeps pairs that rounding puts on the limit. Callers decide by the miles.
        threshold = np.minimum(np.cos(angle[group]), nearest) - 1e-12
        row, column = np.divmod(np.flatnonzero(cosine >= threshold[:, None]), len(band))
        centre, point = group[row], band[column]
        yield ClosePairs(centre, point, miles_between(centres.take(centre), points.take(point)))


def hilbert_index(points: Points) -> Ints:
    """Return each point's position along a Hilbert curve. Points close on the curve are close on the map."""
    side = 1 << 20
    x = ((points.longitude + 180) / 360 * (side - 1)).astype(np.int64)
    y = ((points.latitude + 180) / 360 * (side - 1)).astype(np.int64)
    index = np.zeros(len(points), np.int64)
    for bit in reversed(range(20)):
        right, up = (x >> bit) & 1, (y >> bit) & 1
        index = (index << 2) | ((3 * right) ^ up)
        # Turn the quadrant, so that the curve inside it runs the same way as the whole.
        mirror = np.where((up == 0) & (right == 1), side - 1, 0)
        x, y = np.where(up == 0, y ^ mirror, x), np.where(up == 0, x ^ mirror, y)
    return index
