"""Files like those of real cameras, built without panokit's own writers."""

import io
import json
import shutil
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image

GPANO = "http://ns.google.com/photos/1.0/panorama/"
XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"


def scene(width=128, height=64):
    """Smooth, and different under every flip."""
    x, y = np.meshgrid(np.linspace(0, 1, width), np.linspace(0, 1, height))
    return (np.stack([x, y, 0.5 + 0.4 * np.sin(9 * x * y)], -1) * 255).astype(np.uint8)


def noise(shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def saved(picture, format="JPEG", **options):
    buffer = io.BytesIO()
    (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(buffer, format, **options)
    return buffer.getvalue()


def segment(marker, payload):
    return struct.pack(">BBH", 0xFF, marker, len(payload) + 2) + payload


def jpeg(*segments, exif=b"", xmp=b"", pixels=None, **options):
    tags = [segment(0xE1, prefix + data) for prefix, data in ((b"Exif\0\0", exif), (XMP_PREFIX, xmp)) if data]
    data = saved(scene() if pixels is None else pixels, **options)
    after_jfif = 20
    return data[:after_jfif] + b"".join([*tags, *segments]) + data[after_jfif:]


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(width, height, depth, colour, rows, *chunks, interlaced=0):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlaced))
    body = b"".join(chunks) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + header + body


def packet(body="", attributes="", **gpano):
    """XMP in exiftool's style: elements and single quotes, here under an unusual prefix."""
    body += "".join(f"<pano:{name}>{value}</pano:{name}>" for name, value in gpano.items())
    return (
        "<?xpacket begin='' id='W5M0MpCehiHzreSzNTczkc9d'?><x:xmpmeta xmlns:x='adobe:ns:meta/'>"
        "<rdf:RDF xmlns:rdf='http://www.w3.org/1999/02/22-rdf-syntax-ns#'>"
        f"<rdf:Description rdf:about='' xmlns:pano='{GPANO}' {attributes}>{body}</rdf:Description>"
        "</rdf:RDF></x:xmpmeta><?xpacket end='w'?>"
    ).encode()


def crop(full_width, full_height, width, height, left=0, top=0):
    return {
        "ProjectionType": "equirectangular",
        "FullPanoWidthPixels": full_width,
        "FullPanoHeightPixels": full_height,
        "CroppedAreaImageWidthPixels": width,
        "CroppedAreaImageHeightPixels": height,
        "CroppedAreaLeftPixels": left,
        "CroppedAreaTopPixels": top,
    }


def theta_exif(order=">", orientation=1, direction=45, filler=0, after_thumbnail=b"", note_order=None):
    """EXIF as a Ricoh Theta lays it out, with pitch 19.8 and roll -2.3."""
    data = bytearray(8)

    def numbers(format, *values):
        return struct.pack(order + format, *values)

    def append(content):
        data.extend(bytes(len(data) % 2) + content)
        return len(data) - len(content)

    def table(*entries, following=0):
        rows = b""
        for tag, kind, value in entries:
            count = len(value) // {3: 2, 4: 4, 5: 8, 10: 8}.get(kind, 1)
            inline = value.ljust(4, b"\0") if len(value) <= 4 else numbers("I", append(value))
            rows += numbers("HHI", tag, kind, count) + inline
        return numbers("H", len(entries)) + rows + numbers("I", following)

    def pointer(*entries):
        return numbers("I", append(table(*entries)))

    heading = numbers("II", round(direction * 10), 10)
    file_order, order = order, note_order or order
    inner = len(data) + 20 + 8 + 30  # the note follows the date, and holds its own directories and values
    theta = numbers("HHHIIHHIII", 2, 3, 10, 2, inner + 30, 4, 5, 1, inner + 46, 0)
    theta += numbers("4iII", 3577, 10, 198, 10, round(direction * 10), 10)
    note = b"Ricoh\0\0\0" + table((1, 2, b"Rdc\0"), (0x4001, 4, numbers("I", inner))) + theta + b"\1" * filler
    order = file_order
    details = pointer(
        (0x9003, 2, b"2024:05:06 07:08:09\0"),
        (0x927C, 7, note),
        (0xA002, 4, numbers("I", 5376)),
        (0xA003, 3, numbers("H", 2688)),
    )
    gps = pointer((0, 1, b"\2\3\0\0"), (0x10, 2, b"T\0"), (0x11, 5, heading))
    thumbnail = saved(noise((24, 48, 3)))
    thumbnail_table = append(bytes(2 + 3 * 12 + 4))
    main = table(
        (0x10F, 2, b"RICOH\0"),
        (0x110, 2, b"RICOH THETA S\0"),
        (0x112, 3, numbers("H", orientation)),
        (0x8769, 4, details),
        (0x8825, 4, gps),
        following=thumbnail_table,
    )
    data[:8] = (b"MM" if order == ">" else b"II") + numbers("HI", 42, append(main))
    rows = table(
        (0x103, 3, numbers("H", 6)),
        (0x201, 4, numbers("I", append(thumbnail))),
        (0x202, 4, numbers("I", len(thumbnail))),
    )
    data[thumbnail_table : thumbnail_table + len(rows)] = rows
    return bytes(data) + after_thumbnail


def resource(number, data):
    return b"8BIM" + struct.pack(">HHI", number, 0, len(data)) + data + bytes(len(data) % 2)


def ultra_hdr():
    """A JPEG whose MPF index and XMP point to a gain map in its trailer, and that gain map."""
    gain_map = saved(noise((8, 16)))
    xmp = packet(attributes="xmlns:hdrgm='http://ns.adobe.com/hdr-gain-map/1.0/' hdrgm:Version='1.0'")

    def primary(size, offset):
        index = b"MM\0*" + struct.pack(">IHHHI4s", 8, 3, 0xB000, 7, 4, b"0100")
        index += struct.pack(">HHIIHHIII", 0xB001, 4, 1, 2, 0xB002, 7, 32, 50, 0)
        index += struct.pack(">8I", 0x030000, size, 0, 0, 0, len(gain_map), offset, 0)
        return jpeg(segment(0xE2, b"MPF\0" + index), xmp=xmp)

    draft = primary(0, 0)
    return primary(len(draft), len(draft) - draft.index(b"MPF\0") - 4) + gain_map, gain_map


def exiftool(*arguments):
    if not shutil.which("exiftool"):
        pytest.skip("needs exiftool")
    return subprocess.run(["exiftool", *map(str, arguments)], capture_output=True, check=True).stdout


def tags(*paths):
    """What exiftool reads from each file, by group and name."""
    options = ("-json", "-n", "-a", "-G1", "-all", "-validate", "-warning", "--System:all", "--Composite:all")
    return [
        {k: v for k, v in found.items() if k != "SourceFile"}
        for found in json.loads(exiftool(*options, *paths))
    ]
