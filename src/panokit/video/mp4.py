"""What FFmpeg neither reads from MP4 and MOV files nor writes to them."""

import struct
from collections.abc import Mapping
from pathlib import Path

from panokit.video.boxes import Box, read_movie

_VISUAL_FIELDS = 78
_SOUND_FIELDS = {0: 28, 1: 44, 2: 64}  # by QuickTime's version of the entry
_V1 = bytes.fromhex("ffcc8263f8554a938814587a02521fdd")
_V1_XML = (
    '<?xml version="1.0"?><rdf:SphericalVideo xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
    'xmlns:GSpherical="http://ns.google.com/videos/1.0/spherical/">{}</rdf:SphericalVideo>'
)
_LAST_IN_ENTRY = (b"clap", b"pasp", b"btrt")
_RICOH_GPS = b"RDTL"


def source_track(movie: Box, number: int) -> Box:
    """The `trak` box with that ID."""
    for track in movie.all(b"trak"):
        if int.from_bytes(_after_dates(track.find(b"tkhd"))[:4]) == number:
            return track
    return Box(b"trak")


def track_end(movie: Box, track: Box) -> tuple[float, float]:
    """The second at which a track ends, or 0 if its header doesn't say; and how precise that is."""
    header, ticks = track.find(b"tkhd"), int.from_bytes(_after_dates(movie.find(b"mvhd"))[:4]) or 1
    duration = _after_dates(header)[8 : 16 if header.data[:1] == b"\1" else 12]
    return int.from_bytes(duration.strip(b"\xff") and duration) / ticks, 1 / ticks


def entry(track: Box) -> Box:
    """The description of a track's samples."""
    return next(iter(_descriptions(track).children), Box(b""))


def ambisonic_box(track: Box) -> Box | None:
    sound = entry(track)
    fields = _SOUND_FIELDS.get(int.from_bytes(sound.data[8:10]), 28)
    return next(iter(Box(sound.kind, sound.data).opened(fields).all(b"SA3D")), None)


def channel_map(box: Box) -> list[int]:
    """The ambisonic component, in ACN order, that each channel holds. Head-locked stereo may follow them."""
    order, numbers = int.from_bytes(box.data[2:6]), box.data[12:]
    return [int.from_bytes(numbers[at : at + 4]) for at in range(0, len(numbers), 4)][: (order + 1) ** 2]


def new_ambisonic_box(components: int, channels: int) -> Box:
    kind = 0x80 if channels > components else 0  # marks head-locked stereo
    order = round(components**0.5) - 1
    return Box(b"SA3D", struct.pack(f">BBIBBI{channels}I", 0, kind, order, 0, 0, channels, *range(channels)))


def finish(
    path: Path,
    eyes: int,
    pose: tuple[float, float, float],
    light_levels: Mapping[str, tuple[float, ...]],
    sounds: Mapping[int, Box],
    data_tracks: Mapping[int, Box],
    source: Box | None,
) -> list[str]:
    """Complete a new file, whose index comes last and whose first track is the picture.

    `sounds` are SA3D boxes and `data_tracks` the source's tracks, by their place in the new file. Returns the
    names of what the `source` movie has and the new one lacks.
    """
    with path.open("r+b") as file:
        movie, start = read_movie(file)
        tracks = movie.all(b"trak")
        _tag_picture(tracks[0], eyes, pose, light_levels)
        for place, box in sounds.items():
            if not ambisonic_box(tracks[place]):
                entry(tracks[place]).children.append(box)
        for place, original in data_tracks.items():
            _descriptions(tracks[place]).children[:] = [entry(original)]
            tracks[place].find(b"mdia", b"hdlr").data = original.find(b"mdia", b"hdlr").data
        dropped = _carry_user_data(source, movie) if source else []
        file.seek(start)
        file.write(bytes(movie))
        file.truncate()
    return dropped


def _after_dates(header: Box) -> bytes:
    return header.data[20 if header.data[:1] == b"\1" else 12 :]


def _descriptions(track: Box) -> Box:
    return track.find(b"mdia", b"minf", b"stbl", b"stsd")


def _tag_picture(
    track: Box, eyes: int, pose: tuple[float, float, float], light_levels: Mapping[str, tuple[float, ...]]
) -> None:
    """Both versions of the spherical tags, since some editors and sites know only the first."""
    version = bytes(4)
    angles = struct.pack(">3i", *(round(angle * 65536) for angle in pose))
    projection = Box(b"proj", children=[Box(b"prhd", version + angles), Box(b"equi", version + bytes(16))])
    added = [
        Box(b"st3d", version + bytes([eyes - 1])),
        Box(b"sv3d", children=[Box(b"svhd", version + b"panokit\0"), projection]),
    ]
    if display := light_levels.get("display"):
        points = (round(value * 50_000) for value in (*display[2:6], *display[:2], *display[6:8]))
        added.append(
            Box(b"mdcv", struct.pack(">8H2I", *points, *(round(v * 10_000) for v in display[:7:-1])))
        )
    if content := light_levels.get("content"):
        added.append(Box(b"clli", struct.pack(">2H", *map(int, content))))
    picture = entry(track).opened(_VISUAL_FIELDS)
    kept = [box for box in picture.children if box.kind not in {new.kind for new in added}]
    picture.children = sorted(kept + added, key=lambda box: box.kind in _LAST_IN_ENTRY)
    tags = {"Spherical": "true", "Stitched": "true", "StitchingSoftware": "panokit"}
    tags |= {"ProjectionType": "equirectangular"} | ({"StereoMode": "top-bottom"} if eyes == 2 else {})
    elements = "".join(f"<GSpherical:{name}>{text}</GSpherical:{name}>" for name, text in tags.items())
    track.children.append(Box(b"uuid", _V1 + _V1_XML.format(elements).encode()))


def _carry_user_data(source: Box, movie: Box) -> list[str]:
    """Camera, place and settings. Not a Theta's preview, nor the tilt record by which its app would level."""
    if not movie.all(b"udta"):
        movie.children.append(Box(b"udta"))
    written, dropped = movie.find(b"udta").opened(), []
    present = {box.kind for box in written.children} | {b"meta"}  # FFmpeg carries those with no `keys`
    for box in Box(b"udta", source.find(b"udta").data).opened().children:
        if box.kind == b"RTHU" or (box.kind.startswith(b"RDT") and box.kind != _RICOH_GPS):
            dropped = ["Ricoh's preview and sensor record"]
        elif box.kind == b"meta" and Box(box.kind, box.data).opened(4).all(b"keys"):
            written.children = [other for other in written.children if other.kind != b"meta"] + [box]
        elif box.kind not in present:
            written.children.append(box)
    movie.children += source.all(b"meta")
    return dropped
