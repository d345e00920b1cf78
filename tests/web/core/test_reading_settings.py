import pytest

from casebayes.errors import InputError
from casebayes.tables import Column, ReadOptions, Upload, read_table
from casebayes.web.core.site.reading import for_a_page

COLUMNS = [Column("date", "date"), Column("value", "number")]


@pytest.mark.parametrize(
    ("data", "options", "advice"),
    [
        (b"date,value\n01/02/2024,1\n", {}, "Say which with “Order of dates”."),
        (b"date,value\n13/02/2024,1\n02/13/2024,1\n", {}, "“Order of dates”"),
        (b"date,value\n13/02/2024,1\n", {"date_order": "mdy"}, "the order given"),
        (b'date,value\n2024-01-01,"1,234"\n', {}, "“Decimal mark”"),
        (b"date,other\n2024-01-01,1\n", {}, "change that in the file"),
        (b"date,valeu\n2024-01-01,1\n", {}, "change that in the file"),
        (b"date,value\n", {"encoding": "nonsense"}, "'nonsense' is not an encoding"),
    ],
)
def test_a_page_names_its_fields_and_never_an_option(data, options, advice):
    with pytest.raises(InputError) as raised:
        read_table(Upload("the file", data), COLUMNS, ReadOptions(**options))
    assert advice in str(for_a_page(raised.value))
    assert "--" not in str(for_a_page(raised.value))
