import pytest


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a scratch file, and return its path."""

    def written(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return written
