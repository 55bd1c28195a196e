"""The exact upper tail of a sum of independent whole-number scores."""

import math

import numpy as np

from wiremark.marks.arrays import Floats, Ints
from wiremark.marks.jit import compiled

_STEEPEST_TILT = 20.0


@compiled
def _tilt(laws: Floats, counts: Ints, slope: float) -> tuple[Floats, float, float, float]:
    """Each law times exp(slope * score), normalised; and the sum's log scale, mean and variance."""
    tilted = np.zeros_like(laws)
    log_scale = mean = variance = 0.0
    for group in range(len(laws)):
        top = np.flatnonzero(laws[group])[-1]
        mass = first = second = 0.0
        factor, decay = 1.0, math.exp(-slope)
        for score in range(top, -1, -1):
            weight = laws[group, score] * factor
            tilted[group, score] = weight
            mass += weight
            first += weight * (top - score)
            second += weight * (top - score) ** 2
            factor *= decay
        tilted[group] /= mass
        log_scale += counts[group] * (math.log(mass) + slope * top)
        mean += counts[group] * (top - first / mass)
        variance += counts[group] * max(second / mass - (first / mass) ** 2, 0.0)
    return tilted, log_scale, mean, variance


@compiled
def _centring_slope(laws: Floats, counts: Ints, total: int) -> float:
    """A tilt that moves the sum's mean near `total`, by Newton's method kept in a bracket."""
    slope, low, high = 0.0, 0.0, _STEEPEST_TILT
    for _ in range(60):
        _, _, mean, variance = _tilt(laws, counts, slope)
        gap = total - mean
        if gap * gap <= 0.1 * variance + 1e-6 or (slope == 0 and gap < 0):
            break
        low, high = (slope, high) if gap > 0 else (low, slope)
        slope += gap / variance
        if not low < slope < high:
            slope = (low + high) / 2
    return slope


def z_score(laws: Floats, counts: Ints, total: int) -> float:
    """How many standard deviations `total` lies above the sum's mean. For display only."""
    _, _, mean, variance = _tilt(laws, counts, 0.0)
    return (total - mean) / math.sqrt(variance) if variance > 0 else 0.0


def log_upper_tail(laws: Floats, counts: Ints, total: int) -> float:
    """ln P(sum >= total), for `counts[g]` draws from each law `laws[g]` on the scores 0, 1, 2...

    The laws are tilted until `total` is typical, convolved by FFT, and tilted back. So the
    answer keeps its relative accuracy however far out it lies.
    """
    laws, counts = laws[counts > 0], counts[counts > 0]
    slope = _centring_slope(laws, counts, total)
    tilted, log_scale, mean, variance = _tilt(laws, counts, slope)
    spread = math.sqrt(variance)
    if not len(counts) or total < mean - 4 * spread - 1:
        return 0.0
    size = 1 << int(20 * spread + 2 * laws.shape[1]).bit_length()
    spectra = np.fft.rfft(tilted, size)
    live = counts @ np.log(spectra.real**2 + spectra.imag**2 + 1e-300) > -80
    spectrum = np.zeros(len(live), np.complex128)
    spectrum[live] = np.exp(counts @ np.log(spectra[:, live]))
    beyond = np.roll(np.fft.irfft(spectrum), -total)[: size // 2]
    tail = beyond @ np.exp(-slope * np.arange(size // 2))
    return min(log_scale - slope * total + math.log(tail), 0.0)
