# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Small algebra for the other kernels. Matrices are row by row."""

import numpy as np

from libc.math cimport atan2, cos, sin, sqrt


cdef void turn(double *rotation, const double *vector):
    """Rodrigues' formula, applied to each column."""
    cdef double angle = sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]) + 1e-12
    cdef double c = cos(angle), s = sin(angle) / angle, along
    cdef double old[3]
    cdef Py_ssize_t i, j
    for j in range(3):
        old[:] = [rotation[j], rotation[3 + j], rotation[6 + j]]
        along = (vector[0] * old[0] + vector[1] * old[1] + vector[2] * old[2]) * (1 - c) / (angle * angle)
        for i in range(3):
            rotation[3 * i + j] = c * old[i] + along * vector[i] + s * (
                vector[(i + 1) % 3] * old[(i + 2) % 3] - vector[(i + 2) % 3] * old[(i + 1) % 3])


cdef void turn_between(const double *start, const double *end, double *vector):
    """The vector by which `turn` takes one rotation to the other."""
    cdef double cosine = -0.5, sine = 0
    cdef Py_ssize_t i, j, k, column
    for i in range(3):
        j, k, vector[i] = 3 * ((i + 1) % 3), 3 * ((i + 2) % 3), 0
        for column in range(3):
            vector[i] += (end[k + column] * start[j + column] - end[j + column] * start[k + column]) / 2
            cosine += end[3 * i + column] * start[3 * i + column] / 2
        sine += vector[i] * vector[i]
    sine = sqrt(sine) + 1e-12
    for i in range(3):
        vector[i] *= atan2(sine, cosine) / sine


def turned_towards(const double[:, ::1] start, const double[:, ::1] end, double share):
    cdef double vector[3]
    if not start.shape[0] == start.shape[1] == end.shape[0] == end.shape[1] == 3:
        raise ValueError("an array has the wrong shape")
    result = np.empty((3, 3))
    cdef double[:, ::1] rotation = result
    rotation[...] = start
    turn_between(&start[0, 0], &end[0, 0], vector)
    vector[:] = [share * vector[0], share * vector[1], share * vector[2]]
    turn(&rotation[0, 0], vector)
    return result


def plus_outer(matrix, tuple vector):
    result = matrix.copy()
    cdef double[:, ::1] total = result
    cdef Py_ssize_t i, j
    if not total.shape[0] == total.shape[1] == len(vector):
        raise ValueError("an array has the wrong shape")
    for i in range(total.shape[0]):
        for j in range(total.shape[0]):
            total[i, j] += <double>vector[i] * <double>vector[j]
    return result


cdef bint solve(double *system, Py_ssize_t n, double *unknowns):
    """Cholesky elimination and back-substitution. LAPACK's threads would cost more than they save.

    `system` is an upper triangle with the right side as one more column, and becomes its factor.
    """
    cdef Py_ssize_t i, j, k
    cdef double *pivot
    cdef double *row
    cdef double amount
    for i in range(n):
        pivot = system + i * (n + 1)
        if not 0 < pivot[i] < 1e300:
            return False
        amount = 1 / sqrt(pivot[i])
        for k in range(i, n + 1):
            pivot[k] *= amount
        for j in range(i + 1, n):
            row, amount = system + j * (n + 1), pivot[j]
            for k in range(j, n + 1):
                row[k] -= amount * pivot[k]
    for i in range(n - 1, -1, -1):
        row = system + i * (n + 1)
        amount = row[n]
        for k in range(i + 1, n):
            amount -= row[k] * unknowns[k]
        unknowns[i] = amount / row[i]
    return True
