# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Response surfaces: normalised correlation, and the distance transform that smooths it."""

import numpy as np

from libc.math cimport sqrt
from libc.stdint cimport int16_t, int32_t
from libc.string cimport memcpy

cdef enum:
    MAX_PATCH = 24
    MAX_SIDE = 64
    LEVELS = 255  # to a unit of a window, which is clipped at MAX_LEVEL
    MAX_LEVEL = 2047
    TEMPLATE_LEVELS = 1023  # so that a patch's sum of products fits in 32 bits


def correlate(const float[:, :, ::1] windows, const float[:, :, ::1] templates, double noise):
    cdef Py_ssize_t count = windows.shape[0], side = windows.shape[1], patch = templates.shape[1], n, i
    cdef Py_ssize_t reach = side - patch + 1, length = patch * patch
    if not (templates.shape[0] == count and windows.shape[2] == side <= MAX_SIDE
            and 1 <= templates.shape[2] == patch <= min(side, <Py_ssize_t>MAX_PATCH)):
        raise ValueError("Each square template needs a square window, neither of them too large")
    result = np.empty((count, reach, reach), np.float32)
    cdef float[:, :, ::1] out = result
    cdef double[:, :, ::1] sums = np.zeros((side + 1, side + 1, 2))
    cdef int16_t window[MAX_SIDE * MAX_SIDE + MAX_PATCH]
    cdef int16_t pattern[MAX_PATCH * MAX_PATCH]
    cdef const float* values
    cdef float largest
    for i in range(MAX_PATCH):
        window[side * side + i] = 0
    for n in range(count):
        values, largest = &templates[n, 0, 0], 1e-9
        for i in range(length):
            largest = max(largest, abs(values[i]))
        for i in range(length, MAX_PATCH * MAX_PATCH):
            pattern[i] = 0
        _quantise(values, length, TEMPLATE_LEVELS / largest, TEMPLATE_LEVELS, pattern)
        _quantise(&windows[n, 0, 0], side * side, LEVELS, MAX_LEVEL, window)
        _products(window, side, pattern, patch, largest / (TEMPLATE_LEVELS * LEVELS), &out[n, 0, 0])
        _normalise(&windows[n, 0, 0], side, patch, noise, &sums[0, 0, 0], &out[n, 0, 0])
    return result


cdef inline void _quantise(const float* values, Py_ssize_t length, float gain, float limit, int16_t* out):
    cdef Py_ssize_t i
    cdef float value
    for i in range(length):
        value = values[i] * gain
        value = value if value > -limit else -limit
        value = value if value < limit else limit
        out[i] = <int16_t>(<int32_t>(value + limit + <float>0.5) - <int32_t>limit)


cdef void _products(const int16_t* window, Py_ssize_t side, const int16_t* pattern, Py_ssize_t patch, float unit,
                    float* out):
    """In a strip as wide as the template, every patch is contiguous: one 16-bit dot product, which vectorises."""
    cdef int16_t strip[(MAX_SIDE + 4) * MAX_PATCH]
    cdef Py_ssize_t reach = side - patch + 1, length = (patch * patch + 7) // 8 * 8, x, y, i
    cdef const int16_t* first
    cdef int32_t a, b, c, d
    for i in range(side * patch, (side + 4) * MAX_PATCH):
        strip[i] = 0
    for x in range(reach):
        for y in range(side):
            memcpy(strip + y * patch, window + y * side + x, MAX_PATCH * sizeof(int16_t))
        for y in range(0, reach, 4):
            first = strip + y * patch
            a = b = c = d = 0
            for i in range(length):
                a += pattern[i] * first[i]
                b += pattern[i] * first[i + patch]
                c += pattern[i] * first[i + 2 * patch]
                d += pattern[i] * first[i + 3 * patch]
            for i in range(min(4, reach - y)):
                out[(y + i) * reach + x] = unit * (a if i == 0 else b if i == 1 else c if i == 2 else d)


cdef void _normalise(const float* window, Py_ssize_t side, Py_ssize_t patch, double noise, double* sums, float* out):
    """Divide by the contrast under the template, from integral images of the pixels and their squares."""
    cdef Py_ssize_t reach = side - patch + 1, row = 2 * (side + 1), across = 2 * patch, down = patch * row, x, y
    cdef double total, squares, value, area = patch * patch
    cdef double* at
    for y in range(side):
        total = squares = 0
        for x in range(side):
            value = window[y * side + x]
            total += value
            squares += value * value
            at = sums + (y + 1) * row + 2 * (x + 1)
            at[0] = at[-row] + total
            at[1] = at[1 - row] + squares
    for y in range(reach):
        for x in range(reach):
            at = sums + y * row + 2 * x
            total = at[down + across] - at[down] - at[across] + at[0]
            squares = at[down + across + 1] - at[down + 1] - at[across + 1] + at[1]
            out[y * reach + x] /= <float>sqrt(squares - total * total / area + area * noise * noise)


def spread(const float[:, :, ::1] surfaces, float cost_x, float cost_y):
    cdef Py_ssize_t count = surfaces.shape[0], side = surfaces.shape[1], n
    if surfaces.shape[2] != side or side < 1:
        raise ValueError("Surfaces must be square")
    result = np.empty((count, side, side), np.float32)
    cdef float[:, :, ::1] out = result
    cdef float[:, ::1] turned = np.empty((side, side), np.float32)
    cdef float[::1] best = np.empty(side, np.float32)
    for n in range(count):
        _spread_down_and_transpose(&surfaces[n, 0, 0], side, cost_y, &best[0], &turned[0, 0])
        _spread_down_and_transpose(&turned[0, 0], side, cost_x, &best[0], &out[n, 0, 0])
    return result


cdef void _spread_down_and_transpose(const float* surface, Py_ssize_t side, float cost, float* best, float* out):
    """On surfaces this small, trying every row in vectors is quicker than the lower envelope."""
    cdef Py_ssize_t x, y, source
    cdef float penalty, value
    for y in range(side):
        for x in range(side):
            best[x] = surface[y * side + x]
        for source in range(side):
            penalty = cost * (source - y) * (source - y)
            for x in range(side):
                value = surface[source * side + x] - penalty
                best[x] = value if value > best[x] else best[x]
        for x in range(side):
            out[x * side + y] = best[x]
