"""Each way of saving a file, over each reader: the clean file's values, or the cause by name."""

import re

import pytest

from ml.errors import InputError
from tests.files.samples import DOCUMENTS, TABLES
from tests.files.savings import OF_DOCUMENTS, OF_TABLES, SAME, as_csv


def encoded(content):
    return content if isinstance(content, bytes) else content.encode()


def cases(samples, savings, plain):
    """But for the ways that leave a sample as it was, such as other dates where it has none."""
    for reader, sample in samples.items():
        clean = encoded(plain(sample.content))
        yield pytest.param(sample, clean, SAME, id=f"{sample.file}: {reader}, clean")
        for way, (save, said) in savings.items():
            if (content := encoded(save(sample.content))) != clean:
                yield pytest.param(sample, content, said, id=f"{sample.file}: {reader}, {way}")


@pytest.mark.parametrize(
    ("sample", "content", "said"),
    [*cases(TABLES, OF_TABLES, as_csv), *cases(DOCUMENTS, OF_DOCUMENTS, str)],
)
def test_a_file_gives_its_values_or_the_cause(tmp_path, sample, content, said):
    (path := tmp_path / sample.file).write_bytes(content)
    if said is SAME:
        assert sample.read(path) == sample.values
    else:
        with pytest.raises(InputError) as refusal:
            sample.read(path)
        message = str(refusal.value).replace(str(tmp_path), "")
        assert sample.file in message and re.search(said, message), message
