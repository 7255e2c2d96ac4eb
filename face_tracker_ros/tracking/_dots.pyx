# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Finds and fills a projector's dots, row by row, in loops that the compiler vectorises."""

import numpy as np

from libc.math cimport M_SQRT1_2, lround
from libc.stdint cimport int16_t, uint8_t, uint16_t

cdef enum:
    MAX_REACH = 7  # A window's sum must fit 16 bits.

cdef double RIM = 0.45  # From a dot's core, in its widths.


def beside_cores(const uint8_t[:, ::1] padded, int reach):
    cdef Py_ssize_t height = padded.shape[0], width = padded.shape[1], y
    cdef Py_ssize_t slant = lround(RIM * (2 * reach + 1) * M_SQRT1_2)
    _check(reach)
    result = np.empty((height - 2 * reach, width - 2 * reach), np.uint8)
    cdef uint8_t[:, ::1] out = result
    for y in range(out.shape[0]):
        _mark(&padded[y + reach, reach], &out[y, 0], out.shape[1],
              reach, reach * width, slant * (width + 1), slant * (width - 1))
    return result


def fill(uint8_t[:, ::1] grey, const uint8_t[:, ::1] gaps, int reach):
    cdef Py_ssize_t height = grey.shape[0], width = grey.shape[1], y
    _check(reach)
    if not (gaps.shape[0] == height and gaps.shape[1] == width):
        raise ValueError("the mask does not match the image")
    # Sums and counts of gaps: down each column, with a margin of zeros, and then over each window.
    cdef uint16_t[:, ::1] totals = np.zeros((4, width + 2 * reach + 1), np.uint16)
    for y in range(-reach, height):
        if y + reach < height:
            _count(&grey[y + reach, 0], &gaps[y + reach, 0], &totals[0, reach], &totals[1, reach], width, 1)
        if y > reach:
            _count(&grey[y - reach - 1, 0], &gaps[y - reach - 1, 0], &totals[0, reach], &totals[1, reach], width, -1)
        if y >= 0:
            _across(&totals[0, 0], &totals[2, 0], width, reach)
            _across(&totals[1, 0], &totals[3, 0], width, reach)
            _fill(&grey[y, 0], &grey[max(y - 1, 0), 0], &gaps[y, 0], &totals[2, 0], &totals[3, 0], width)


cdef _check(int reach):
    if not 1 <= reach <= MAX_REACH:
        raise ValueError("the dots' width is out of range")


cdef void _mark(const uint8_t *grey, uint8_t *out, Py_ssize_t width,
                Py_ssize_t a, Py_ssize_t b, Py_ssize_t c, Py_ssize_t d) noexcept:
    """The four steps lead to the rim. A core is 1.2 times as bright as each opposite pair there, and 2 greys more."""
    cdef Py_ssize_t x
    cdef int16_t straight, slanted
    for x in range(width):
        straight = max(<int16_t>(grey[x + a] + grey[x - a]), <int16_t>(grey[x + b] + grey[x - b]))
        slanted = max(<int16_t>(grey[x + c] + grey[x - c]), <int16_t>(grey[x + d] + grey[x - d]))
        out[x] = 255 * (<int16_t>(5 * (grey[x] - 2)) <= <int16_t>(3 * max(straight, slanted)))


cdef void _count(const uint8_t *grey, const uint8_t *gaps, uint16_t *sums, uint16_t *counts, Py_ssize_t width,
                 int16_t sign) noexcept:
    cdef Py_ssize_t x
    for x in range(width):
        sums[x] += sign * (grey[x] & gaps[x])
        counts[x] += sign * (1 & gaps[x])


cdef void _across(const uint16_t *columns, uint16_t *out, Py_ssize_t width, int reach) noexcept:
    cdef Py_ssize_t x, step
    for x in range(width):
        out[x] = columns[x]
    for step in range(1, 2 * reach, 2):
        for x in range(width):
            out[x] += columns[x + step] + columns[x + step + 1]


cdef void _fill(uint8_t *grey, const uint8_t *above, const uint8_t *gaps, const uint16_t *sums, const uint16_t *counts,
                Py_ssize_t width) noexcept:
    cdef Py_ssize_t x
    cdef uint8_t mean, crowded, filling
    cdef float half = 0.5
    for x in range(width):
        crowded = counts[x] == 0
        mean = <uint8_t><int>(sums[x] / <float>(counts[x] + crowded) + half)
        filling = gaps[x] | mean | (above[x] * crowded)
        grey[x] = min(grey[x], filling)
