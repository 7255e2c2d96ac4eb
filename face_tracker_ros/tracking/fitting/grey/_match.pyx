# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""View-based patches and their neighbourhood search (Caunce et al., sections 3 and 4).

The inner loops have fixed lengths, so that the compiler turns them into vector instructions.
"""

from libc.math cimport sqrt

cdef enum:
    HALF = 2
    SIDE = 5
    AREA = 25
    SAMPLES = 28
    NARROW = 8
    WIDE = 16

cdef float ACROSS[SAMPLES]
cdef float DOWN[SAMPLES]
cdef int sample
for sample in range(AREA):
    ACROSS[sample], DOWN[sample] = sample % SIDE - HALF, sample // SIDE - HALF


cdef inline float _clamped(float value, float high) nogil:
    value = value if value > 0 else 0
    return value if value < high else high


cdef inline int _sample(
    const float* texture, int width, int height, float u, float v, float* steps, float flat, float* patch
) nogil:
    """The normalised patch about (u, v). `steps` is the change of u and v with x, then with y."""
    cdef float a[SAMPLES]
    cdef float b[SAMPLES]
    cdef int offset[SAMPLES]
    cdef float x, y, top, bottom, mean = 0, energy = AREA * flat * flat, right = width - 1.5, last = height - 1.5
    cdef const float* texel
    cdef int i
    for i in range(SAMPLES):
        x = _clamped(u + steps[0] * ACROSS[i] + steps[2] * DOWN[i], right)
        y = _clamped(v + steps[1] * ACROSS[i] + steps[3] * DOWN[i], last)
        a[i], b[i], offset[i] = x - <int>x, y - <int>y, <int>y * width + <int>x
    for i in range(AREA):
        texel = texture + offset[i]
        top = texel[0] + a[i] * (texel[1] - texel[0])
        bottom = texel[width] + a[i] * (texel[width + 1] - texel[width])
        patch[i] = top + b[i] * (bottom - top)
        mean += patch[i]
        energy += patch[i] * patch[i]
    mean /= AREA
    energy = 1 / sqrt(energy - AREA * mean * mean)
    for i in range(AREA):
        patch[i] = (patch[i] - mean) * energy
    return 0


def draw(
    const float[:, ::1] texture,
    const double[:, ::1] texels,
    const double[:, ::1] tangents,
    const double[:, ::1] points,
    double focal_px,
    float flat,
    float[:, ::1] patches,
    double[::1] facing,
):
    """See `_match.pyi`."""
    cdef Py_ssize_t n, count = patches.shape[0]
    cdef double ux, uy, uz, vx, vy, vz, area
    cdef float steps[4]
    if not (
        texels.shape[0] == points.shape[0] == facing.shape[0] == count and tangents.shape[0] == 2 * count
        and texels.shape[1] == 2 and tangents.shape[1] == points.shape[1] == 3 and patches.shape[1] == AREA
        and 2 <= texture.shape[0] < 32768 and 2 <= texture.shape[1] < 32768
    ):
        raise ValueError("the arrays do not describe the same points and a texture")
    for n in range(count):
        ux, uy, uz = tangents[2 * n, 0], tangents[2 * n, 1], tangents[2 * n, 2]
        vx, vy, vz = tangents[2 * n + 1, 0], tangents[2 * n + 1, 1], tangents[2 * n + 1, 2]
        # The normal's component along the view axis: positive where the surface faces forwards.
        area = ux * vy - uy * vx
        facing[n] = 0
        if area > 0 and points[n, 2] > 0:
            facing[n] = area / sqrt(area * area + (uy * vz - uz * vy) ** 2 + (uz * vx - ux * vz) ** 2)
            area = points[n, 2] / (area * focal_px)
            steps[0], steps[1], steps[2], steps[3] = vy * area, -uy * area, -vx * area, ux * area
            _sample(
                &texture[0, 0], texture.shape[1], texture.shape[0], texels[n, 0], texels[n, 1], steps, flat,
                &patches[n, 0],
            )


cdef inline int _correlate(
    const float* patch, const float* image, const float* gain, Py_ssize_t stride, int rows, int lanes, float* response
) nogil:
    """The response's rows are `WIDE` apart. `image` and `gain` point at the centre of its first value."""
    cdef float total[WIDE]
    cdef const float* source
    cdef const float* weight
    cdef int i, j, k
    for j in range(rows):
        for k in range(lanes):
            total[k] = 0
        for i in range(SIDE):
            source, weight = image + (j + i - HALF) * stride - HALF, patch + SIDE * i
            for k in range(lanes):
                total[k] += (
                    weight[0] * source[k] + weight[1] * source[k + 1] + weight[2] * source[k + 2]
                    + weight[3] * source[k + 3] + weight[4] * source[k + 4]
                )
        for k in range(lanes):
            response[j * WIDE + k] = total[k] * gain[j * stride + k]
    return 0


cdef inline int _peak(const float* response, int side, float x, float y, float toll) nogil:
    """The index of the best response, once each has paid for its distance from (x, y)."""
    cdef float column[WIDE]
    cdef float value, away, best = -1e30
    cdef int j, k, across = 0, down = 0
    for k in range(WIDE):
        column[k] = best
    for j in range(side):
        away = toll * (j - y) * (j - y)
        for k in range((side + 3) & ~3):
            value = response[j * WIDE + k] - away
            column[k] = value if value > column[k] else column[k]
    for k in range(side):
        value = column[k] - toll * (k - x) * (k - x)
        across, best = (k if value > best else across), max(best, value)
    best = -1e30
    for j in range(side):
        value = response[j * WIDE + across] - toll * (j - y) * (j - y)
        down, best = (j if value > best else down), max(best, value)
    return down * WIDE + across


cdef inline float _refined(const float* peak, int stride, int place, int side, float origin, float toll) nogil:
    """Along one axis, the top of the parabola through the peak and its neighbours, with the toll paid."""
    if not 0 < place < side - 1:
        return place
    cdef float slope = (peak[stride] - peak[-stride]) / 2 - 2 * toll * (place - origin)
    cdef float bend = 2 * peak[0] - peak[stride] - peak[-stride] + 2 * toll
    return place + _clamped(0.5 + slope / bend, 1) - 0.5


def search(
    const float[:, ::1] image,
    const float[:, ::1] gain,
    const float[:, ::1] patches,
    const double[::1] facing,
    const double[:, ::1] pixels,
    int radius,
    float toll,
    double[:, ::1] targets,
    double[::1] here,
    double[::1] best,
):
    """See `_match.pyi`."""
    cdef Py_ssize_t n, count = patches.shape[0], stride = image.shape[1]
    cdef int k, left, top, side = 2 * radius + 1
    cdef float x, y
    cdef float response[WIDE * WIDE]
    cdef const float* near
    if not (
        facing.shape[0] == pixels.shape[0] == targets.shape[0] == here.shape[0] == best.shape[0] == count
        and patches.shape[1] == AREA and pixels.shape[1] == targets.shape[1] == 2 and 1 <= radius < WIDE // 2
        and gain.shape[0] == image.shape[0] and gain.shape[1] == stride
    ):
        raise ValueError("the arrays do not describe the same points and image")
    for k in range(WIDE * WIDE):
        response[k] = 0
    for n in range(count):
        targets[n, 0], targets[n, 1], here[n], best[n] = pixels[n, 0], pixels[n, 1], 0, 0
        # Spare lanes may read on into the next row, so one more row is kept free at the bottom.
        if not (
            facing[n] > 0 and stride >= WIDE
            and radius + HALF <= pixels[n, 0] < stride - radius - HALF - 1
            and radius + HALF <= pixels[n, 1] < image.shape[0] - radius - HALF - 2
        ):
            continue
        left, top = <int>(pixels[n, 0] + 0.5) - radius, <int>(pixels[n, 1] + 0.5) - radius
        x, y = pixels[n, 0] - left, pixels[n, 1] - top
        if side <= NARROW:
            _correlate(&patches[n, 0], &image[top, left], &gain[top, left], stride, side, NARROW, response)
        else:
            _correlate(&patches[n, 0], &image[top, left], &gain[top, left], stride, side, WIDE, response)
        k = _peak(response, side, x, y, toll)
        best[n] = response[k]
        targets[n, 0] = left + _refined(&response[k], 1, k % WIDE, side, x, toll)
        targets[n, 1] = top + _refined(&response[k], WIDE, k // WIDE, side, y, toll)
        near = &response[<int>y * WIDE + <int>x]
        x, y = x - <int>x, y - <int>y
        here[n] = (1 - y) * ((1 - x) * near[0] + x * near[1]) + y * ((1 - x) * near[WIDE] + x * near[WIDE + 1])
