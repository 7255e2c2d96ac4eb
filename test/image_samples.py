"""Writes a picture in each ROS encoding from the encoding's definition, without OpenCV's converters."""

import array

import numpy as np

ORDERS = {"rgb": [2, 1, 0], "bgr": [0, 1, 2], "rgba": [2, 1, 0, 3], "bgra": [0, 1, 2, 3]}
MOSAICS = ["bayer_rggb", "bayer_bggr", "bayer_gbrg", "bayer_grbg"]
ENCODINGS = [f"{name}{bits}" for name in ["mono", *ORDERS, *MOSAICS] for bits in (8, 16)]
ENCODINGS += ["8UC1", "8UC3", "16UC1", "uyvy", "yuv422", "yuyv", "yuv422_yuy2", "nv12", "nv21", "nv24"]


def encode(bgr, encoding, padding=0, big_endian=False, bits=16):
    """The fields of a `sensor_msgs/Image`."""
    height, width = bgr.shape[:2]
    name = {"8UC1": "mono8", "8UC3": "bgr8", "16UC1": "mono16"}.get(encoding, encoding)
    if name[:2] in ("uy", "yu", "nv"):
        planes = [plane.round().astype(np.uint8) for plane in yuv_planes(bgr, name)]
    elif name.endswith("16"):
        samples = samples_of(bgr * ((2**bits - 1) / 255), name[:-2], opaque=65535)
        planes = [samples.round().astype(">u2" if big_endian else "<u2")]
    else:
        planes = [samples_of(bgr, name[:-1], opaque=255).round().astype(np.uint8)]
    rows = [np.ascontiguousarray(plane).reshape(len(plane), -1).view(np.uint8) for plane in planes]
    padded = [
        np.pad(row, [(0, 0), (0, padding * row.shape[1] // rows[0].shape[1])], constant_values=255) for row in rows
    ]
    data = array.array("B", b"".join(plane.tobytes() for plane in padded))
    step = padded[0].shape[1]
    return {
        "encoding": encoding,
        "width": width,
        "height": height,
        "step": step,
        "is_bigendian": int(big_endian),
        "data": data,
    }


def luma(bgr):
    return bgr @ [0.114, 0.587, 0.299]


def samples_of(bgr, name, opaque):
    if name == "mono":
        return luma(bgr)
    if name in ORDERS:
        return np.dstack([bgr, np.full(bgr.shape[:2], opaque)])[..., ORDERS[name]]
    mosaic = np.empty(bgr.shape[:2])
    for index, letter in enumerate(name[-4:]):
        cell = np.s_[index // 2 :: 2, index % 2 :: 2]
        mosaic[cell] = bgr[cell][..., "bgr".index(letter)]
    return mosaic


def yuv_planes(bgr, name):
    grey = luma(bgr)
    y = 16 + grey * 219 / 255
    uv = 128 + (bgr[..., [0, 2]] - grey[..., None]) / [1.772, 1.402] * 224 / 255
    if name == "nv24":
        return [y, uv]
    if name in ("nv12", "nv21"):
        return [y, uv[::2, ::2, :: 1 if name == "nv12" else -1]]
    chroma = uv[:, ::2].reshape(y.shape)
    return [np.dstack([chroma, y] if name in ("uyvy", "yuv422") else [y, chroma])]
