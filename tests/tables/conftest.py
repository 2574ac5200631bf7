import pytest

import hlmnn


@pytest.fixture
def read(tmp_path):
    """A function that saves text or bytes to a file and reads it with `read_table`."""

    def read_content(content, name="table", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return hlmnn.read_table(path, **options)

    return read_content
