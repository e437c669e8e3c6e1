import pytest


@pytest.fixture
def stored(tmp_path):
    """Put bytes in a file, and give its path."""

    def store(data, name="in.jpg"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return store
