# cython: boundscheck=False, wraparound=False, cdivision=True
"""The z-buffer behind `raster.rasterise`."""

from libc.math cimport ceil, floor


def draw(const float[:, ::1] pixels, const float[::1] depth, const int[:, ::1] triangles,
         const float[:, ::1] attributes, float[:, ::1] nearness, float[:, :, ::1] values):
    cdef Py_ssize_t height = nearness.shape[0], width = nearness.shape[1], t, k, x, y
    cdef int a, b, c
    cdef float ax, ay, bx, by, cx, cy, area, left, right, top, bottom, wa, wb, wc, near
    with nogil:
        for t in range(triangles.shape[0]):
            a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
            ax, ay, bx, by, cx, cy = pixels[a, 0], pixels[a, 1], pixels[b, 0], pixels[b, 1], pixels[c, 0], pixels[c, 1]
            area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
            if not (1e-12 < area * area < 1e30 and depth[a] > 0 and depth[b] > 0 and depth[c] > 0):
                continue
            left, right = max(min(ax, bx, cx), 0), min(max(ax, bx, cx), width - 1)
            top, bottom = max(min(ay, by, cy), 0), min(max(ay, by, cy), height - 1)
            if left > right or top > bottom:
                continue
            for y in range(<int>ceil(top), <int>floor(bottom) + 1):
                for x in range(<int>ceil(left), <int>floor(right) + 1):
                    wa = ((bx - x) * (cy - y) - (cx - x) * (by - y)) / area
                    wb = ((cx - x) * (ay - y) - (ax - x) * (cy - y)) / area
                    wc = 1 - wa - wb
                    if wa < -1e-4 or wb < -1e-4 or wc < -1e-4:
                        continue
                    wa, wb, wc = wa / depth[a], wb / depth[b], wc / depth[c]
                    near = wa + wb + wc
                    if near > nearness[y, x]:
                        nearness[y, x] = near
                        wa, wb, wc = wa / near, wb / near, wc / near
                        for k in range(attributes.shape[1]):
                            values[y, x, k] = wa * attributes[a, k] + wb * attributes[b, k] + wc * attributes[c, k]
