"""A small panorama in every format, written by other libraries than panokit's writers where there are any."""

import io

import cv2
import numpy as np
import OpenEXR
import tifffile
from PIL import Image

from .builders import crop, jpeg, packet, saved, scene, theta_exif


def linear(pixels):
    value = pixels / np.float32(np.iinfo(pixels.dtype).max)
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def tiff(pixels, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, pixels, **{"photometric": "rgb"} | options)
    return buffer.getvalue()


def exr(channels, **header):
    buffer = io.BytesIO()
    OpenEXR.File(header, {name: np.ascontiguousarray(plane) for name, plane in channels.items()}).write(
        buffer
    )
    return buffer.getvalue()


def radiance(light):
    return cv2.imencode(".hdr", light[..., ::-1])[1].tobytes()


def every_format(pixels=None):
    pixels = scene() if pixels is None else pixels
    height, width = pixels.shape[:2]
    tags = {"exif": theta_exif(), "xmp": packet(PosePitchDegrees=3, **crop(width, height, width, height))}
    deep, light = pixels * np.uint16(257), linear(pixels)
    return {
        "camera.jpg": jpeg(pixels=pixels, quality=90, **tags),
        "progressive.jpg": jpeg(pixels=pixels, quality=90, progressive=True),
        "plain.png": saved(pixels, "PNG"),
        "deep.png": cv2.imencode(".png", deep[..., ::-1])[1].tobytes(),
        "lzw.tif": saved(pixels, "TIFF", compression="tiff_lzw"),
        "jpeg.tif": saved(pixels, "TIFF", compression="jpeg", quality=95),
        "palette.tif": saved(Image.fromarray(pixels).quantize(), "TIFF", compression="packbits"),
        "deep.tif": tiff(deep, byteorder=">"),
        "tiled.tif": tiff(deep, tile=(32, 32), compression="zlib", bigtiff=True),
        "planes.tif": tiff(np.moveaxis(pixels, 2, 0), photometric="rgb", planarconfig="separate"),
        "lossy.webp": saved(pixels, "WEBP", quality=90, **tags),
        "lossless.webp": saved(pixels, "WEBP", lossless=True),
        "lossy.avif": saved(pixels, "AVIF", quality=90, speed=10, **tags),
        "zip.exr": exr({"RGB": light.astype(np.float16)}),
        "piz.exr": exr({"RGB": light}, compression=OpenEXR.PIZ_COMPRESSION),
        "rle.hdr": radiance(light),
    }


def damage(data, random):
    """A harmed copy, and whether it was cut short."""
    kind = random.integers(5)
    at = int(random.integers(min(len(data), 600) if random.random() < 0.5 else len(data)))
    if kind == 0:
        return data[:at], True
    if kind == 1:
        return data[:at] + bytes(len(data) - at), False
    if kind == 2:
        return data[:at] + data[at + int(random.integers(1, 200)) :], False
    harmed = bytearray(data)
    for place in random.integers(max(at - 40, 0), at + 1, random.integers(1, 5)):
        harmed[place] = random.choice([0, 127, 255, random.integers(256)])
    return bytes(harmed), False
