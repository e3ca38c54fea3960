import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma.names.lists import ListedName, read_names
from onoma_kws.errors import InputError


def read(tmp_path, text, name="names.csv"):
    path = tmp_path / name
    path.write_bytes(text.encode())
    return read_names(path)


def weights(listed):
    return [(name.written, name.weight) for name in listed.names]


def test_every_column(tmp_path):
    listed = read(
        tmp_path,
        "name,weight,aliases,pronunciations,document\n"
        "Erdoğan,2.5,Erdowan|Air doe on,EH1 R D OW0 AA2 N|ER D OW AA N,\n"
        '"Apple, Inc.",,,,call-1|call-2\n',
    )
    said = (("EH1", "R", "D", "OW0", "AA2", "N"), ("ER", "D", "OW", "AA", "N"))
    assert listed.names == [
        ListedName("Erdoğan", 2.5, ("Erdowan", "Air doe on"), said, None, 2),
        ListedName("Apple, Inc.", 1, (), (), "call-1", 3),
        ListedName("Apple, Inc.", 1, (), (), "call-2", 3),
    ]
    assert listed.unusable == []


def test_a_plain_list_keeps_its_commas_numbers_and_quotation_marks(tmp_path):
    text = '\ufeffApple, Inc.\r\n\r\n# planes\r\n  Boeing\u00a0737 \r\n"Weird Al" Yankovic\r\nTerm'
    written = [name.written for name in read(tmp_path, text, "names.txt").names]
    assert written == ["Apple, Inc.", "Boeing 737", '"Weird Al" Yankovic', "Term"]


@pytest.mark.parametrize("name", ["names.csv", "names.txt"])
@pytest.mark.parametrize(
    "text",
    [
        "O'Rourke,1200.5\nSall\n",
        "O’Rourke\t1200.5\nSall\t\n",
        "O'Rourke;1200,5\nSall;\n;\n",
        'sep=;\n"Name";"Weight"\n"O\'Rourke";"1.200,5"\n"Sall";"n/a"\n',
        'WEIGHT, Names\r\n"1,200.5", O\'Rourke\r\n100%, Sall\r\n',
        "name,weight,,\nO'Rourke,1.2005e3,,\nSall,1,,\nsall,0.5,,\n",
    ],
)
def test_spreadsheet_dialects(tmp_path, text, name):
    listed = read(tmp_path, text, name)
    assert weights(listed) == [("O'Rourke", 1200.5), ("Sall", 1)]
    assert listed.unusable == []


def test_whatever_is_left_out_is_reported_with_its_line(tmp_path):
    listed = read(
        tmp_path,
        "My names,,\nname,weight,wieght\nSall,2\nZhao,3\n1234\nXi,heavy\nKyi,0\n"
        f'Ng,"1,000"\n,2\n#REF!\nSmith, Jr.,2,x\n{"a" * 201}\nTotal,5\n',
    )
    assert weights(listed) == [("Sall", 2), ("Zhao", 3)]
    reasons = {row.line: row.reason for row in listed.unusable}
    expected = {
        1: "above the header",
        2: "column ignored",
        5: "no letters",
        6: "'heavy'",
        7: "above 0",
        8: "ambiguous",
        9: "empty",
        10: "formula or error",
        11: "more cells",
        12: "longer than",
        13: "sum of the weights",
    }
    assert reasons.keys() == expected.keys()
    assert all(words in reasons[line] for line, words in expected.items())


def test_total_may_be_a_company(tmp_path):
    assert weights(read(tmp_path, "Eni,2\nRepsol,2\nTotal,2\n"))[-1] == ("Total", 2)


def test_rows_for_one_name_are_merged(tmp_path):
    (name,) = read(tmp_path, "name,alias\nGaddafi,Qaddafi\nGADDAFI,Kadafi\n").names
    assert (name.written, name.aliases) == ("Gaddafi", ("Qaddafi", "Kadafi"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no names"),
        ("name\n", "no names"),
        ("person,weight\nSall,2\n", "no name column"),
        ("name,term\nSall,x\n", "both head"),
        ("Sall,Senegal\nZhao,China\n", "no name can be used"),
        ('Sall,2\n"Zhao,3\nXi,4\n', "2: a quotation mark is never closed"),
    ],
)
def test_bad_files(tmp_path, text, cause):
    with pytest.raises(InputError) as error:
        read(tmp_path, text)
    assert cause in str(error.value)


def test_compressed(tmp_path):
    path = tmp_path / "names.csv.gz"
    path.write_bytes(gzip.compress(b'"Apple, Inc."\nSall\n'))
    assert weights(read_names(path)) == [("Apple, Inc.", 1), ("Sall", 1)]


@given(
    st.dictionaries(
        st.from_regex(r"é[a-z,;\"']{0,6}", fullmatch=True), st.integers(1, 99), min_size=1
    ),
    st.sampled_from(",;\t"),
)
def test_what_csv_writes_is_read_back(tmp_path_factory, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("name", "weight"), *rows.items()])
    assert weights(read(tmp_path_factory.mktemp("list"), text.getvalue())) == list(rows.items())
