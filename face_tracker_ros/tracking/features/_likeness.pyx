# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Whether two crops show the same, whatever their exposure."""

from libc.math cimport sqrt
from libc.stdint cimport uint8_t

cdef enum:
    BLOCK = 4
    MARGIN = 2 * BLOCK


def likeness(const uint8_t[:, ::1] a, const uint8_t[:, ::1] b, Py_ssize_t crops):
    if not (crops > 0 and a.shape[0] == b.shape[0] and a.shape[1] == b.shape[1]):
        raise ValueError("the crops do not match")
    cdef Py_ssize_t height = a.shape[0] // crops, crop, top, left, k
    cdef double least = 1, count, x, y, sum_x, sum_y, xx, xy, yy, spread
    for crop in range(crops):
        count = sum_x = sum_y = xx = xy = yy = 0
        for top in range(crop * height + MARGIN, (crop + 1) * height - MARGIN, BLOCK):
            for left in range(MARGIN, a.shape[1] - MARGIN, BLOCK):
                x = y = 0
                for k in range(BLOCK * BLOCK):
                    x += a[top + k // BLOCK, left + k % BLOCK]
                    y += b[top + k // BLOCK, left + k % BLOCK]
                count, sum_x, sum_y = count + 1, sum_x + x, sum_y + y
                xx, xy, yy = xx + x * x, xy + x * y, yy + y * y
        spread = sqrt((count * xx - sum_x * sum_x) * (count * yy - sum_y * sum_y))
        least = min(least, (count * xy - sum_x * sum_y) / spread if spread > 0 else 0)
    return least
