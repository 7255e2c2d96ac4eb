# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Equation 4 of Cristinacce and Cootes, and the Nelder-Mead simplex that maximises it."""

cimport cython
import numpy as np

cdef enum:
    POSE = 4
    MAX_PARAMETERS = 32
    MAX_POINTS = 48


@cython.final
cdef class Objective:
    cdef const float[:, :, ::1] surfaces
    cdef const float[:, ::1] modes
    cdef const double[::1] base, centres, penalties
    cdef Py_ssize_t points, size
    cdef double responses[MAX_POINTS]

    def __init__(self, surfaces, centres, base, modes, penalties):
        self.surfaces, self.centres, self.base, self.modes, self.penalties = surfaces, centres, base, modes, penalties
        self.points, self.size = self.surfaces.shape[0], POSE + self.modes.shape[0]
        if not (self.points <= MAX_POINTS and self.size <= MAX_PARAMETERS
                and self.surfaces.shape[1] == self.surfaces.shape[2] >= 4
                and self.centres.shape[0] == self.base.shape[0] == self.modes.shape[1] == 2 * self.points
                and self.penalties.shape[0] == self.modes.shape[0]):
            raise ValueError("The surfaces and the shape model do not belong together")

    def evaluate(self, const double[::1] parameters):
        if parameters.shape[0] != self.size:
            raise ValueError("The parameters do not belong to the shape model")
        value = self.value(&parameters[0])
        return value, np.array([self.responses[i] for i in range(self.points)])

    cdef double value(self, const double* p):
        cdef float shape[2 * MAX_POINTS]
        cdef const float* mode
        cdef Py_ssize_t i, j, side = self.surfaces.shape[1]
        cdef double total = 0, x, y
        cdef float weight
        for i in range(2 * self.points):
            shape[i] = <float>self.base[i]
        for j in range(self.size - POSE):
            weight, mode = <float>p[POSE + j], &self.modes[j, 0]
            total -= self.penalties[j] * weight * weight
            for i in range(2 * self.points):
                shape[i] += weight * mode[i]
        for i in range(self.points):
            x = p[0] * shape[2 * i] - p[1] * shape[2 * i + 1] + p[2] - self.centres[2 * i]
            y = p[1] * shape[2 * i] + p[0] * shape[2 * i + 1] + p[3] - self.centres[2 * i + 1]
            self.responses[i] = _sample(&self.surfaces[i, 0, 0], side, x + side // 2, y + side // 2)
            total += self.responses[i]
        return total

    def maximise(self, const double[::1] start, const double[::1] steps, double tolerance, int max_evaluations):
        if not start.shape[0] == steps.shape[0] == self.size:
            raise ValueError("The parameters do not belong to the shape model")
        cdef Py_ssize_t n = self.size, i, j, best = 0, worst, second
        cdef double corners[MAX_PARAMETERS + 1][MAX_PARAMETERS]
        cdef double values[MAX_PARAMETERS + 1]
        cdef double total[MAX_PARAMETERS]
        cdef double trial[MAX_PARAMETERS]
        cdef double other[MAX_PARAMETERS]
        cdef double* chosen
        cdef double value, other_value
        # With the classic 2, 1/2 and 1/2, a simplex of this many dimensions flattens before it arrives.
        cdef double expansion = 1 + 2.0 / n, contraction = 0.75 - 0.5 / n, shrinkage = 1 - 1.0 / n
        cdef int evaluations = n + 1
        for i in range(n + 1):
            for j in range(n):
                corners[i][j] = start[j] + (steps[j] if i == j + 1 else 0)
            values[i] = self.value(corners[i])
        for j in range(n):
            total[j] = (n + 1) * start[j] + steps[j]
        while True:
            best = worst = 0
            for i in range(n + 1):
                best = i if values[i] > values[best] else best
                worst = i if values[i] < values[worst] else worst
            if evaluations >= max_evaluations or not values[best] - values[worst] > tolerance:
                return np.array([corners[best][j] for j in range(n)])
            second = best
            for i in range(n + 1):
                second = i if i != worst and values[i] < values[second] else second

            chosen, value = trial, self.reflected(total, corners[worst], 1, trial)
            evaluations += 1
            if value > values[best]:
                other_value = self.reflected(total, corners[worst], expansion, other)
                evaluations += 1
                if other_value > value:
                    chosen, value = other, other_value
            elif value <= values[second]:
                other_value = self.reflected(
                    total, corners[worst], contraction if value > values[worst] else -contraction, other)
                evaluations += 1
                if other_value > max(value, values[worst]):
                    chosen, value = other, other_value
                else:
                    for j in range(n):
                        total[j] += (1 - shrinkage) * ((n + 1) * corners[best][j] - total[j])
                    for i in range(n + 1):
                        for j in range(n):
                            corners[i][j] += (1 - shrinkage) * (corners[best][j] - corners[i][j])
                        values[i] = self.value(corners[i])
                    evaluations += n + 1
                    continue
            for j in range(n):
                total[j] += chosen[j] - corners[worst][j]
                corners[worst][j] = chosen[j]
            values[worst] = value

    cdef double reflected(self, const double* total, const double* corner, double factor, double* out):
        """The value at a corner's image through the centre of the other corners."""
        cdef double share = (1 + factor) / self.size
        cdef Py_ssize_t j
        for j in range(self.size):
            out[j] = share * (total[j] - corner[j]) - factor * corner[j]
        return self.value(out)


cdef inline double _sample(const float* surface, Py_ssize_t side, double x, double y):
    """A quadratic B-spline, whose peaks, unlike bilinear ones, lie between pixels too. Flat beyond the edge."""
    cdef double last = side - 1.501
    x = (x if x < last else last) if x > 0.5 else 0.5
    y = (y if y < last else last) if y > 0.5 else 0.5
    cdef Py_ssize_t column = <Py_ssize_t>(x + 0.5), row = <Py_ssize_t>(y + 0.5)
    cdef const float* at = surface + (row - 1) * side + column - 1
    x, y = x - column, y - row
    cdef double left = 0.5 * (0.5 - x) * (0.5 - x), right = left + x, middle = 0.75 - x * x
    cdef double above = 0.5 * (0.5 - y) * (0.5 - y)
    return (above * (left * at[0] + middle * at[1] + right * at[2])
            + (0.75 - y * y) * (left * at[side] + middle * at[side + 1] + right * at[side + 2])
            + (above + y) * (left * at[2 * side] + middle * at[2 * side + 1] + right * at[2 * side + 2]))
