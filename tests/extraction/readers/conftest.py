import io
import subprocess
import zipfile

import pytest

from hoptrail.extraction.readers.files import read_file


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read_all(save):
    return lambda name, content: read_file(save(name, content), name)


@pytest.fixture
def read(read_all):
    def only_document(name, content):
        reading = read_all(name, content)
        assert not reading.failed
        (document,) = reading.documents
        return document

    return only_document


@pytest.fixture(scope="session")
def convert(tmp_path_factory, soffice):
    """A file as LibreOffice saves it in another format."""
    folder = tmp_path_factory.mktemp("office")

    def saved_as(name, content, suffix):
        (source := folder / name).write_bytes(content)
        command = [*soffice, "--convert-to", suffix, "--outdir", folder / "out", source]
        subprocess.run(command, check=True, capture_output=True)
        return (folder / "out" / f"{source.stem}.{suffix}").read_bytes()

    return saved_as


@pytest.fixture
def zipped():
    def pack(members):
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return buffer.getvalue()

    return pack
