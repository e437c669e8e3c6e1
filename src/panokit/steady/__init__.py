"""One steady horizon for a run of frames or photos. Knows no files."""
