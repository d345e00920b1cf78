import pytest

from casebayes.errors import InputError
from casebayes.tables import Column, ReadOptions, Upload, read_table

COLUMNS = (
    Column("case", aliases=("case id", "reference")),
    Column("date", "date", required=False),
    Column("value", required=False),
    Column("credibility", "number", required=False),
    Column("withdrawn", "date", required=False),
    Column("urgent", "boolean", required=False),
)


@pytest.fixture(scope="session")
def wanted():
    return COLUMNS


@pytest.fixture(scope="session")
def read():
    """Read text, bytes or a frame with the columns above."""

    def read_source(source, **options):
        if isinstance(source, str):
            source = source.encode()
        if isinstance(source, bytes):
            source = Upload("reports", source)
        return read_table(source, COLUMNS, ReadOptions(**options))

    return read_source


@pytest.fixture(scope="session")
def column(read):
    return lambda name, source, **options: read(source, **options).frame[name].to_list()


@pytest.fixture(scope="session")
def refusal(read):
    def refuse(source, **options):
        with pytest.raises(InputError) as caught:
            read(source, **options)
        return caught.value

    return refuse
