# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The axes of a virtual camera that looks straight at a point of a head, and sees that head upright."""

import numpy as np

from libc.math cimport sqrt


cdef void upright(const double *rotation, const double *point, double *axes):
    """Both matrices are row by row. The head's up axis counts twice and its side axis once, so that "upright" is
    defined in profile and from below alike.
    """
    cdef double x[3]
    cdef double z[3]
    cdef double along = 0
    cdef int i, j, k
    z[:] = [point[0], point[1], point[2]]
    normalise(z)
    for i in range(3):
        along += rotation[3 * i + 1] * z[i]
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        x[i] = rotation[3 * i + 1] - along * z[i] + 2 * (z[j] * rotation[3 * k + 2] - z[k] * rotation[3 * j + 2])
    normalise(x)
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        axes[3 * i], axes[3 * i + 1], axes[3 * i + 2] = x[i], z[j] * x[k] - z[k] * x[j], z[i]


cdef inline void normalise(double *vector):
    cdef double length = sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2])
    if length:
        vector[0], vector[1], vector[2] = vector[0] / length, vector[1] / length, vector[2] / length


def upright_axes(const double[:, :] rotation, point):
    cdef double matrix[9]
    cdef double target[3]
    cdef int i
    if not rotation.shape[0] == rotation.shape[1] == 3:
        raise ValueError("an array has the wrong shape")
    for i in range(9):
        matrix[i] = rotation[i // 3, i % 3]
    target[0], target[1], target[2] = point
    result = np.empty((3, 3))
    cdef double[:, ::1] axes = result
    upright(matrix, target, &axes[0, 0])
    return result
