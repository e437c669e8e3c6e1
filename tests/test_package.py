import panokit


def test_every_public_name_loads():
    assert [getattr(panokit, name).__name__ for name in dir(panokit)] == sorted(panokit.__all__)
    assert not hasattr(panokit, "turn")
