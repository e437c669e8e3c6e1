"""What the paths of published data sets say about their pictures."""

import re
from pathlib import Path

_HOUSE, _VIEW = r"/(?P<group>[A-Za-z0-9]{11})", r"/[0-9a-f]{32}"  # Matterport3D's ids

# A pattern, and the labels of all that match it. Named groups are labels too.
# Each pattern matches the end of a whole path, so any subfolder can be given.
LAYOUTS = {
    "StreetLearn": (r"/jpegs_(manhattan|pittsburgh)\w*/[^/]+$", {"scene": "street"}),
    "INIT": (
        r"/(?P<light>sunny|cloudy|rainy|night)/(?P<group>video_data_.+?)(/camera_[^/]+)?/[^/]+$",
        {"scene": "street"},
    ),
    "Dark Zurich": (
        r"/(?P<split>train|val|test)(_ref)?/(?P<light>day|twilight|night)"
        r"/(?P<group>[^/]+?)(_ref)?/[^/]+_frame_\d+(_ref)?_rgb(_anon)?\.\w+$",
        {"scene": "street"},
    ),
    "Matterport3D": (
        rf"{_HOUSE}({_VIEW}_rgb|/pano_skybox_color{_VIEW})\.\w+$",
        {"scene": "indoor", "level": "trusted"},
    ),
    "Stanford2D3D": (r"/(?P<group>area_\d)[ab]?/pano/rgb/camera_[^/]+$", {"scene": "indoor"}),
}
# Classes, masks, depth and flat views, which lie beside the pictures.
LEFT_OUT = (
    r"_frame_\d+_gt_\w+\.png$",  # Dark Zurich
    rf"{_HOUSE}({_VIEW}_(?!rgb\.)[a-z]+|/pano_depth{_VIEW})\.\w+$",  # Matterport3D
    r"/area_\d[ab]?/(pano/(?!rgb/)\w+|data/\w+)/camera_[^/]+$|/area_\d[ab]?/(raw|3d)/.+$",  # Stanford2D3D
)


def is_left_out(file: Path) -> bool:
    """By its absolute path."""
    return any(re.search(pattern, file.as_posix()) for pattern in LEFT_OUT)


def layout_labels(file: Path) -> dict[str, str]:
    """A manifest's columns for a file, by its absolute path. Empty if it is in no known data set."""
    for name, (pattern, labels) in LAYOUTS.items():
        if found := re.search(pattern, file.as_posix()):
            terms = f"{name}'s own terms (taken as non-commercial)"
            return {"author": name, "licence": terms, **labels, **found.groupdict()}
    return {}
