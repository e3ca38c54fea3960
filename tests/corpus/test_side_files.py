import datetime

import pytest

from onoma.stages.dates import read_dates
from onoma_kws.errors import InputError
from onoma_kws.formats.symbols import read_vocabulary


@pytest.mark.parametrize(
    "text",
    [
        "document date\na 2021-03-29\n",
        "Report\nDate;Remarks;Document;\n29.03.2021;late;a;\n",
        'file,date\na,"March 29, 2021"\n',
        '{"id": "a", "date": "2021-03-29"}\n',
    ],
)
def test_layouts_of_dates(tmp_path, text):
    (tmp_path / "dates").write_text(text)
    assert read_dates(tmp_path / "dates") == {"a": datetime.date(2021, 3, 29)}


def test_a_document_has_one_date(tmp_path):
    (tmp_path / "dates").write_text("a 2021-03-29\na 2021-03-30\n")
    with pytest.raises(InputError, match="dates:2: a has two dates"):
        read_dates(tmp_path / "dates")


@pytest.mark.parametrize("text", ["the,30\ncat,2\n", '{\n"the": 0,\n"cat": 1,\n"a": 2\n}', "a,b,c"])
def test_a_table_is_not_read_as_a_vocabulary(tmp_path, text):
    (tmp_path / "words").write_text(text)
    with pytest.raises(InputError, match="not CSV or JSON"):
        read_vocabulary(tmp_path / "words")
