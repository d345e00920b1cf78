import pytest

from casebayes.errors import InputError
from casebayes.tables import Column, ReadOptions, Upload, read_table
from casebayes.web.core.site.rewording import worded_for_a_page

COLUMNS = [Column("date", "date"), Column("value", "number")]


@pytest.mark.parametrize(
    ("data", "options", "advice"),
    [
        (b"date,value\n01/02/2024,1\n", {}, "Say which with the “Order of dates” setting."),
        (b"date,value\n13/02/2024,1\n02/13/2024,1\n", {}, "“Order of dates”"),
        (b"date,value\n13/02/2024,1\n", {"date_order": "mdy"}, "“Order of dates”"),
        (b'date,value\n2024-01-01,"1,234"\n', {}, "“Decimal mark”"),
        (b"date,other\n2024-01-01,1\n", {}, "change that in the file"),
        (b"date,valeu\n2024-01-01,1\n", {}, "change that in the file"),
        (b"date,value\n", {"encoding": "nonsense"}, "The encoding 'nonsense'"),
    ],
)
def test_a_page_names_its_fields_and_never_an_option(data, options, advice):
    with pytest.raises(InputError) as raised, worded_for_a_page():
        read_table(Upload("the file", data), COLUMNS, ReadOptions(**options))
    assert advice in str(raised.value)
    assert "--" not in str(raised.value)
