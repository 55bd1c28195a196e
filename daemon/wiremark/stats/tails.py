"""The exact upper tail of a sum of independent whole-number scores."""

import cmath
import math

import numpy as np
from numpy.typing import NDArray

from wiremark.stats.arrays import Floats, Ints
from wiremark.stats.jit import compiled

_STEEPEST_TILT, _NEWTON_STEPS = 20.0, 60
# A frequency whose spectrum is under exp(-30) adds nothing to the tail.
_NEGLIGIBLE_DECAY = 60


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
def _centred(laws: Floats, counts: Ints, total: int) -> tuple[float, Floats, float, float, float]:
    """A slope that moves the sum's mean near `total`, and its tilt. Newton's method, bracketed."""
    slope, low, high = 0.0, 0.0, _STEEPEST_TILT
    tilted, log_scale, mean, variance = _tilt(laws, counts, slope)
    for _ in range(_NEWTON_STEPS):
        gap = total - mean
        if gap * gap <= 0.25 * variance + 1e-6 or (slope == 0 and gap < 0):
            break
        low, high = (slope, high) if gap > 0 else (low, slope)
        slope += gap / variance
        if not low < slope < high:
            slope = (low + high) / 2
        tilted, log_scale, mean, variance = _tilt(laws, counts, slope)
    return slope, tilted, log_scale, mean, variance


@compiled
def _discounted_tail(
    spectra: NDArray[np.complex128], counts: Ints, total: int, slope: float
) -> float:
    """The sum of P(total + j) * exp(-slope * j) over half a period, from the laws' spectra."""
    half = spectra.shape[1] - 1
    decay = np.zeros(half + 1)
    for group in range(len(counts)):
        decay += counts[group] * (1 - spectra[group].real ** 2 - spectra[group].imag ** 2)
    tail = 0.0
    # The sum's spectrum is below exp(-decay / 2), so most frequencies can be skipped.
    for k in np.flatnonzero(decay < _NEGLIGIBLE_DECAY):
        log_spectrum = 1j * math.pi * (k * total % (2 * half)) / half
        for group in range(len(counts)):
            log_spectrum += counts[group] * cmath.log(spectra[group, k] + 1e-300)
        step = complex(-slope, math.pi * k / half)
        discounts = (1 - cmath.exp(step * half)) / (1 - cmath.exp(step)) if step != 0 else half + 0j
        tail += (cmath.exp(log_spectrum) * discounts).real * (2 if 0 < k < half else 1)
    return float(tail / (2 * half))


def z_score(laws: Floats, counts: Ints, total: int) -> float:
    """How many standard deviations `total` lies above the sum's mean. For display only."""
    _, _, mean, variance = _tilt(laws, counts, 0.0)
    return (total - mean) / math.sqrt(variance) if variance > 0 else 0.0


def log_upper_tail(laws: Floats, counts: Ints, total: int) -> float:
    """ln P(sum >= total), for `counts[g]` draws from each law `laws[g]` on the scores 0, 1, 2...

    The laws are tilted until `total` is typical, convolved by FFT, and tilted back. So the
    answer keeps its relative accuracy however far out it lies.
    """
    if not counts.all():
        laws, counts = laws[counts > 0], counts[counts > 0]
    slope, tilted, log_scale, mean, variance = _centred(laws, counts, total)
    spread = math.sqrt(variance)
    if not len(counts) or total < mean - 4 * spread - 1:
        return 0.0
    # The period holds seven standard deviations each way, so that wrapping round is negligible.
    period = 1 << int(2 * (max(mean - total, 0) + 7 * spread + laws.shape[1])).bit_length()
    tail = _discounted_tail(np.fft.rfft(tilted, period), counts, total, slope)
    return min(log_scale - slope * total + math.log(tail), 0.0)
