"""Resizing images with the numbers of scikit-image and SciPy, which pycaffe calls.

Both treat each axis alone and linearly, so one matrix for each axis does the whole job.
"""

import math

import numpy as np

from caffe._arrays import Array

# The zeros that SciPy puts around a signal before it fits a spline to it.
_SPLINE_MARGIN = 12


def resize(image: Array, size: tuple[int, int], order: int) -> Array:
    """As `skimage.transform.resize` with mode="constant", outside which lies the darkest value."""
    low, high = float(image.min()), float(image.max())
    rows, columns = (
        _by_centres(*sizes, order) for sizes in zip(image.shape[:2], size, strict=True)
    )
    return np.asarray(
        np.clip(_apply(rows, columns, image.astype(np.float64) - low) + low, low, high)
    )


def zoom(image: Array, size: tuple[int, int], order: int) -> Array:
    """As `scipy.ndimage.zoom`: the corner pixels stay in the corners, and nothing is smoothed."""
    rows, columns = (
        _spline(np.linspace(0, old - 1, new), old, order)
        for old, new in zip(image.shape[:2], size, strict=True)
    )
    return _apply(rows, columns, image)


def _apply(rows: Array, columns: Array, image: Array) -> Array:
    return np.asarray(columns @ np.tensordot(rows, image, axes=1))


def _by_centres(old: int, new: int, order: int) -> Array:
    """(new, old): blurs as far as it shrinks, and samples at the centres of the new pixels."""
    step = old / new
    positions = (np.arange(new) + 0.5) * step - 0.5
    padded = _spline(positions + _SPLINE_MARGIN, old + 2 * _SPLINE_MARGIN, order)
    matrix = padded[:, _SPLINE_MARGIN:-_SPLINE_MARGIN]
    if step <= 1:
        return matrix
    sigma = (step - 1) / 2
    radius = int(4 * sigma + 0.5)
    bell = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return np.array([np.convolve(row, bell / bell.sum())[radius : radius + old] for row in matrix])


def _spline(positions: Array, length: int, order: int) -> Array:
    """(positions, length): the spline through a signal that is mirrored at its ends."""
    if order not in range(6):
        raise ValueError(f"the order of interpolation must be from 0 to 5, not {order}.")
    basis = _basis(positions, length, order)
    if order < 2:
        return basis
    return np.linalg.solve(_basis(np.arange(length), length, order).T, basis.T).T


def _basis(positions: Array, length: int, order: int) -> Array:
    first = np.floor(positions - (order - 1) / 2).astype(int)
    period = max(2 * length - 2, 1)
    matrix = np.zeros((len(positions), length))
    for knot in first + np.arange(order + 1)[:, np.newaxis]:
        mirrored = np.minimum(knot % period, -knot % period)
        matrix[np.arange(len(positions)), mirrored] += _b_spline(positions - knot, order)
    return matrix


def _b_spline(x: Array, order: int) -> Array:
    """The B-spline of this degree, centred on 0, for x within its support."""
    if order == 0:
        return np.ones(len(x))
    terms = (
        (-1) ** k * math.comb(order + 1, k) * np.maximum(x + (order + 1) / 2 - k, 0) ** order
        for k in range(order + 2)
    )
    return np.asarray(sum(terms) / math.factorial(order))
