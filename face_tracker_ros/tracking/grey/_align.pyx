# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The two-stage fit of the shape model to weighted targets (Caunce et al., section 4)."""

cdef enum:
    RIGID = 6
    LANES = 8
    RIGID_SWEEPS = 3


def linearise(
    const double[:, ::1] points,
    const double[::1] pivot,
    const double[:, ::1] rotation,
    const float[:, :, ::1] modes,
    double focal_px,
    float[:, :, ::1] jacobian,
):
    """See `_align.pyi`."""
    cdef Py_ssize_t n, m, axis, count = points.shape[0]
    cdef float scale, slope, x, y, z
    cdef float* row
    cdef float* turned[3]
    cdef const float* mode[3]
    if not (
        points.shape[1] == pivot.shape[0] == rotation.shape[0] == rotation.shape[1] == modes.shape[1] == 3
        and jacobian.shape[0] == RIGID + modes.shape[0] and jacobian.shape[1] == 2
        and count <= jacobian.shape[2] == modes.shape[2]
    ):
        raise ValueError("the arrays do not describe the same points and modes")
    for axis in range(2):
        # The rows of the rigid turn first hold the pixel's derivative along the face's own axes.
        for m in range(3):
            turned[m] = &jacobian[3 + m, axis, 0]
        for n in range(count):
            scale = focal_px / points[n, 2]
            slope = -scale * points[n, axis] / points[n, 2]
            jacobian[axis, axis, n], jacobian[1 - axis, axis, n], jacobian[2, axis, n] = scale, 0, slope
            for m in range(3):
                turned[m][n] = scale * rotation[axis, m] + slope * rotation[2, m]
        for m in range(modes.shape[0]):
            row = &jacobian[RIGID + m, axis, 0]
            mode[0], mode[1], mode[2] = &modes[m, 0, 0], &modes[m, 1, 0], &modes[m, 2, 0]
            for n in range(count):
                row[n] = turned[0][n] * mode[0][n] + turned[1][n] * mode[1][n] + turned[2][n] * mode[2][n]
        for n in range(count):
            x, y, z = points[n, 0] - pivot[0], points[n, 1] - pivot[1], points[n, 2] - pivot[2]
            turned[0][n] = y * jacobian[2, axis, n] - z * jacobian[1, axis, n]
            turned[1][n] = z * jacobian[0, axis, n] - x * jacobian[2, axis, n]
            turned[2][n] = x * jacobian[1, axis, n] - y * jacobian[0, axis, n]


cdef inline double _relax(
    const float* row, const float* weights, float* residuals, Py_ssize_t size, double value, double stiffness
) nogil:
    """One parameter's least-squares step, against a spring to zero. It is taken out of the residuals."""
    cdef float pull[LANES]
    cdef float mass[LANES]
    cdef float step
    cdef double force = -stiffness * value, inertia = stiffness + 1e-9
    cdef Py_ssize_t block, k, n
    for k in range(LANES):
        pull[k] = mass[k] = 0
    for block in range(size // LANES):
        for k in range(LANES):
            n = block * LANES + k
            pull[k] += weights[n] * row[n] * residuals[n]
            mass[k] += weights[n] * row[n] * row[n]
    for k in range(LANES):
        force += pull[k]
        inertia += mass[k]
    step = force / inertia
    for n in range(size):
        residuals[n] -= step * row[n]
    return step


def solve(
    const float[:, :, ::1] jacobian,
    const double[::1] trust,
    const double[::1] stiffness,
    float outlier_px,
    int rounds,
    float[:, ::1] residuals,
    float[:, ::1] weights,
    double[::1] values,
):
    """See `_align.pyi`."""
    cdef Py_ssize_t n, m, count = trust.shape[0], size = 2 * jacobian.shape[2]
    cdef int turn, sweep
    cdef float miss
    if not (
        jacobian.shape[0] == stiffness.shape[0] == values.shape[0] >= RIGID and size % LANES == 0
        and jacobian.shape[1] == residuals.shape[0] == weights.shape[0] == 2
        and count <= jacobian.shape[2] == residuals.shape[1] == weights.shape[1]
    ):
        raise ValueError("the arrays do not describe the same points and modes")
    for turn in range(rounds):
        for sweep in range(RIGID_SWEEPS):
            for n in range(count):
                miss = (residuals[0, n] * residuals[0, n] + residuals[1, n] * residuals[1, n]) / outlier_px**2
                weights[0, n] = weights[1, n] = trust[n] / (1 + miss)
            for m in range(RIGID):
                values[m] += _relax(&jacobian[m, 0, 0], &weights[0, 0], &residuals[0, 0], size, values[m], stiffness[m])
        for m in range(RIGID, values.shape[0]):
            values[m] += _relax(&jacobian[m, 0, 0], &weights[0, 0], &residuals[0, 0], size, values[m], stiffness[m])
