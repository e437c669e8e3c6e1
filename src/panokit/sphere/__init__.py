"""Geometry on the sphere. Knows no files and no models.

The frame is X right, Y forward (the picture's centre), Z up, and angles are degrees. Pixel centres are at

    lon = ((col + 0.5) / W - 0.5) * 360        lat = (0.5 - (row + 0.5) / H) * 180

and look along d = (cos lat sin lon, cos lat cos lon, sin lat). A camera's pose is
R = Rz(-yaw) Rx(pitch) Ry(roll), as in GPano tags: positive yaw turns right, positive pitch looks up and
positive roll lowers the right side. The camera so turned sees out(d) = in(R d).
"""
