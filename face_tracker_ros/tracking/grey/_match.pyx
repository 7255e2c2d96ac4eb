# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""View-based patches and their neighbourhood search (Caunce et al., sections 3 and 4)."""

from libc.math cimport sqrt

cdef enum:
    HALF = 2
    SIDE = 5
    AREA = 25
    MAX_RADIUS = 7
    LANES = 16


cdef inline float _texel(const float[:, ::1] texture, double u, double v) nogil:
    if not (0 <= u < texture.shape[1] - 1 and 0 <= v < texture.shape[0] - 1):
        return 0
    cdef int x = <int>u, y = <int>v
    cdef float a = u - x, b = v - y
    cdef const float* top = &texture[y, x]
    cdef const float* bottom = &texture[y + 1, x]
    return (1 - b) * (top[0] + a * (top[1] - top[0])) + b * (bottom[0] + a * (bottom[1] - bottom[0]))


def draw(
    const float[:, ::1] texture,
    const double[:, ::1] texels,
    const double[:, ::1] tangents,
    const double[::1] px_per_m,
    double flat,
    float[:, ::1] patches,
    double[::1] facing,
):
    """See `_match.pyi`."""
    cdef Py_ssize_t n, count = patches.shape[0]
    cdef int i, j
    cdef double ux, uy, uz, vx, vy, vz, area, dx, dy
    cdef float mean, energy
    cdef float* patch
    if not (
        texels.shape[0] == px_per_m.shape[0] == facing.shape[0] == count
        and tangents.shape[0] == 2 * count and tangents.shape[1] == 3
        and texels.shape[1] == 2 and patches.shape[1] == AREA
    ):
        raise ValueError("the arrays do not describe the same points")
    for n in range(count):
        patch = &patches[n, 0]
        ux, uy, uz = tangents[2 * n, 0], tangents[2 * n, 1], tangents[2 * n, 2]
        vx, vy, vz = tangents[2 * n + 1, 0], tangents[2 * n + 1, 1], tangents[2 * n + 1, 2]
        # The normal's component along the view axis: positive where the surface faces forwards.
        area = ux * vy - uy * vx
        if not (area > 0 and px_per_m[n] > 0):
            facing[n] = 0
            for i in range(AREA):
                patch[i] = 0
            continue
        facing[n] = area / sqrt(area * area + (uy * vz - uz * vy) ** 2 + (uz * vx - ux * vz) ** 2)
        area *= px_per_m[n]
        ux, uy, vx, vy = ux / area, uy / area, vx / area, vy / area
        mean = 0
        for j in range(SIDE):
            for i in range(SIDE):
                dx, dy = i - HALF, j - HALF
                patch[SIDE * j + i] = _texel(
                    texture, texels[n, 0] + vy * dx - vx * dy, texels[n, 1] - uy * dx + ux * dy
                )
                mean += patch[SIDE * j + i]
        mean /= AREA
        energy = AREA * flat * flat
        for i in range(AREA):
            patch[i] -= mean
            energy += patch[i] * patch[i]
        energy = 1 / sqrt(energy)
        for i in range(AREA):
            patch[i] *= energy


cdef inline float _vertex(float before, float peak, float after) nogil:
    """Where the parabola through three responses peaks, within half a pixel of the middle one."""
    cdef float bend = 2 * peak - before - after
    return min(0.5, max(-0.5, 0.5 * (after - before) / bend)) if bend > 1e-6 else 0


def search(
    const float[:, ::1] image,
    const float[:, ::1] gain,
    const float[:, ::1] patches,
    const double[:, ::1] pixels,
    int radius,
    float toll,
    double[:, ::1] targets,
    double[:, ::1] matches,
):
    """See `_match.pyi`."""
    cdef Py_ssize_t n, count = patches.shape[0], stride = image.shape[1]
    cdef int i, j, k, x, y, bx, by, side = 2 * radius + 1
    cdef float fx, fy, weight, best, value
    cdef float response[2 * MAX_RADIUS + 1][LANES]
    cdef float score[2 * MAX_RADIUS + 1][LANES]
    cdef float row[LANES]
    cdef float away[LANES]
    cdef const float* source
    cdef const float* patch
    if not (
        pixels.shape[0] == targets.shape[0] == matches.shape[0] == count and patches.shape[1] == AREA
        and pixels.shape[1] == targets.shape[1] == matches.shape[1] == 2 and 1 <= radius <= MAX_RADIUS
        and gain.shape[0] == image.shape[0] and gain.shape[1] == stride
    ):
        raise ValueError("the arrays do not describe the same points and image")
    for n in range(count):
        patch = &patches[n, 0]
        targets[n, 0], targets[n, 1] = pixels[n, 0], pixels[n, 1]
        matches[n, 0] = matches[n, 1] = 0
        if (patch[0] == 0 and patch[AREA - 1] == 0) or not (
            radius + HALF <= pixels[n, 0] < stride - LANES - HALF + radius
            and radius + HALF <= pixels[n, 1] < image.shape[0] - radius - HALF - 1
        ):
            continue
        x, y = <int>(pixels[n, 0] + 0.5) - radius, <int>(pixels[n, 1] + 0.5) - radius
        fx, fy = pixels[n, 0] - x, pixels[n, 1] - y
        for k in range(LANES):
            away[k] = toll * (k - fx) * (k - fx)
        best, bx, by = -1e30, radius, radius
        for j in range(side):
            for k in range(LANES):
                row[k] = 0
            for i in range(SIDE):
                source = &image[y + j + i - HALF, x - HALF]
                for k in range(LANES):
                    row[k] += (
                        patch[SIDE * i] * source[k] + patch[SIDE * i + 1] * source[k + 1]
                        + patch[SIDE * i + 2] * source[k + 2] + patch[SIDE * i + 3] * source[k + 3]
                        + patch[SIDE * i + 4] * source[k + 4]
                    )
            source = &gain[y + j, x]
            value = toll * (j - fy) * (j - fy)
            for k in range(LANES):
                response[j][k] = row[k] * source[k]
                score[j][k] = response[j][k] - away[k] - value
            for k in range(side):
                if score[j][k] > best:
                    best, bx, by = score[j][k], k, j
        targets[n, 0], targets[n, 1] = x + bx, y + by
        if 0 < bx < side - 1:
            targets[n, 0] += _vertex(score[by][bx - 1], best, score[by][bx + 1])
        if 0 < by < side - 1:
            targets[n, 1] += _vertex(score[by - 1][bx], best, score[by + 1][bx])
        i, j = <int>fx, <int>fy
        fx, fy = fx - i, fy - j
        matches[n, 0] = (
            (1 - fy) * ((1 - fx) * response[j][i] + fx * response[j][i + 1])
            + fy * ((1 - fx) * response[j + 1][i] + fx * response[j + 1][i + 1])
        )
        matches[n, 1] = response[by][bx]
