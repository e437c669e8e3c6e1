"""What the paths of published data sets say about their pictures."""

import re
from pathlib import Path

# Named groups are labels. Each pattern matches the end of a whole path, so any subfolder can be given.
LAYOUTS = {
    "StreetLearn": re.compile(r"/jpegs_(manhattan|pittsburgh)\w*/[^/]+$"),
    "INIT": re.compile(
        r"/(?P<light>sunny|cloudy|rainy|night)/(?P<group>video_data_.+?)(/camera_[^/]+)?/[^/]+$"
    ),
    "Dark Zurich": re.compile(
        r"/(?P<split>train|val|test)(_ref)?/(?P<light>day|twilight|night)"
        r"/(?P<group>[^/]+?)(_ref)?/[^/]+_frame_\d+(_ref)?_rgb(_anon)?\.\w+$"
    ),
}
LABEL_IMAGE = re.compile(r"_frame_\d+_gt_\w+\.png$")  # Dark Zurich's classes and masks


def is_label_image(file: Path) -> bool:
    return bool(LABEL_IMAGE.search(file.name))


def layout_labels(file: Path) -> dict[str, str]:
    """A manifest's columns for a file, by its absolute path. Empty if it is in no known data set."""
    for name, pattern in LAYOUTS.items():
        if found := pattern.search(file.as_posix()):
            terms = f"{name}'s own terms (taken as non-commercial)"
            return {"scene": "street", "author": name, "licence": terms, **found.groupdict()}
    return {}
