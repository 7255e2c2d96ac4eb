# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Response surfaces: normalised correlation, and the distance transform that smooths it."""

import numpy as np

from libc.math cimport sqrt


def correlate(const float[:, :, ::1] windows, const float[:, :, ::1] templates, double noise):
    cdef Py_ssize_t count = windows.shape[0], side = windows.shape[1], patch = templates.shape[1]
    cdef Py_ssize_t reach = side - patch + 1
    if (templates.shape[0] != count or windows.shape[2] != side or templates.shape[2] != patch
            or patch < 1 or reach < 8 or reach % 8):
        raise ValueError("Each square template needs a square window with a multiple of 8 positions a side")
    result = np.empty((count, reach, reach), np.float32)
    cdef float[:, :, ::1] out = result
    cdef double[:, :, ::1] sums = np.zeros((side + 1, side + 1, 2))
    cdef Py_ssize_t n, x, y
    for n in range(count):
        for y in range(0, reach, 2):
            for x in range(0, reach, 8):
                _products(&windows[n, y, x], side, &templates[n, 0, 0], patch, &out[n, y, x], reach)
        _normalise(&windows[n, 0, 0], side, patch, noise, &sums[0, 0, 0], &out[n, 0, 0])
    return result


cdef inline void _products(const float* window, Py_ssize_t side, const float* pattern, Py_ssize_t patch,
                           float* out, Py_ssize_t reach):
    """Two rows of eight positions, a block that the compiler keeps in vector registers."""
    cdef float upper[8]
    cdef float lower[8]
    cdef const float* pixels
    cdef float weight
    cdef Py_ssize_t i, j, k
    for k in range(8):
        upper[k] = 0
        lower[k] = 0
    for j in range(patch):
        for i in range(patch):
            weight = pattern[i * patch + j]
            pixels = window + i * side + j
            for k in range(8):
                upper[k] += weight * pixels[k]
            for k in range(8):
                lower[k] += weight * pixels[side + k]
    for k in range(8):
        out[k] = upper[k]
        out[reach + k] = lower[k]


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
