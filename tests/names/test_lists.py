import csv
import gzip
import io
import zipfile

import docx
import pytest
import xlsxwriter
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
    assert [name._replace(source="names") for name in listed.names] == [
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
        f"Ng,-1\n,2\n#REF!\nSmith, John,2,x\n{'a' * 201}\nTotal,5\n",
    )
    assert weights(listed) == [("Sall", 2), ("Zhao", 3)]
    reasons = {row.line: row.reason for row in listed.unusable}
    expected = {
        1: "above the header",
        2: "column ignored",
        5: "no letters",
        6: "'heavy'",
        7: "above 0",
        8: "above 0",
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
        ("colour,weight\nSall,2\n", "no name column"),
        ("name,term\nSall,x\n", "both head"),
        ("12\n13 ?\n", "no name can be used"),
        ("Sall,Senegal\nZhao,China\n", "1: 'Sall,Senegal' may be one name, several, or Last"),
        ("Navalny, Alexei\nSall, Macky\nCher\n", "Last, First"),
        ('name,weight\n"Navalny, Alexei",2\n', "Last, First"),
        ("Alexei Navalny, Macky Sall\n", "may be one name, several"),
        ("Navalny, Sall, Raisi\nSaied, Biden, Xi\n", "may be one name, several"),
        ("Navalny, Sall and Raisi\n", "may be one name, several"),
        ("Navalny, Sall, Saied and Raisi\n", "may be one name, several"),
        ("Macky Sall - President\nKais Saied - President\n", "more than a name"),
        ("Navalnee -> Navalny\nSal -> Sall\n", "more than a name"),
        ("Alexei Navalny 2.0\nMacky Sall 1.5\n", 'Write "Alexei Navalny :2.0"'),
        ("Sall 20\nXi 20\n", 'Write "Sall :20"'),
        ("Sall (Senegal)\nXi (China)\n", "more than a name"),
        ("Navalny,PERSON\nDakar,LOCATION\n", "may be one name, several"),
        ("Sall\nPrism,2013\n", "2: 2013 may be a year or a weight"),
        ("Sall,1.200\nZhao,3\n", "1: the weight 1.200 is ambiguous"),
        ('Sall,"1,200"\nZhao,3\n', "1: the weight 1,200 is ambiguous"),
        ('["Sall",\n"Zhao"', "2: not JSON"),
        ('{"a": ["Sall"], "b": ["Zhao"]}', "expected a list of names"),
        ("{\\rtf1 Sall}", "mark-up"),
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
    csv.writer(text, delimiter=separator).writerows([("phrase", "weight"), *rows.items()])
    assert weights(read(tmp_path_factory.mktemp("list"), text.getvalue())) == list(rows.items())


PEOPLE = ["Alexei Navalny", "Macky Sall", "Kais Saied"]


@pytest.mark.parametrize("name", ["names.txt", "names.csv"])
@pytest.mark.parametrize(
    "layout",
    [
        '["{0}", "{1}", "{2}"]',
        "['{0}', '{1}', '{2}']",
        '{{"language": "en", "hotwords": [\n"{0}",\n"{1}",\n"{2}"]}}',
        '[{{"id": 1, "name": "{0}"}}, {{"name": "{1}"}}, "{2}"]',
        '{{"name": "{0}"}}\n{{"name": "{1}"}}\n{{"name": "{2}"}}\n',
        '"{0}",\n"{1}",\n"{2}"\n',
        "- {0}\n* {1}\n  + {2}\n",
        "•\t{0}\n•{1}\n-{2}\n",
        "# Guests\n\n## Russia\n- [x] **{0}**\n\nAfrica:\n- [{1}](http://a.b/c)\n- `{2}`\n",
        "Monday's guests\n1. {0}\n2. {1}\n3. {2}\n",
        "1)\t{0}\n2)\t{1}\n3)\t{2}\n",
        "(9) {0}\n(10) {1}\n(11) {2}\n",
        "1 {0}\n2 {1}\n3 {2}\n",
        "1.{0}\n2.{1}\n3.{2}\n",
        "1. {0}\n1. {1}\n1. {2}\n",
        "a) {0}\nb) {1}\nc) {2}\n",
        "0,{0}\n1,{1}\n2,{2}\n",
        "Names:\n- {0}\n- {1}\n- {2}\n",
        "List of guests\n\n{0}\n{1}\n{2}\n",
        "Guests on Monday\nKeywords\n{0}\n{1}  # a president\n{2};\n",
        "Names, March 2021\n\nNo.,Guest name,Weight\n1,{0},1\n2,{1},1\n3,{2},1\n",
        "Speaker,Country\n{0},Russia\n{1},Senegal\nSpeaker,Country\n{2},Tunisia\n",
        "| Name | Role |\n|---|:--|\n| {0} | x |\n| {1} | y |\n| {2} | z |\n",
        "{0}, {1}, {2}\n",
        "Hotwords: {0}, {1}, {2}\n",
        'names = ["{0}", "{1}", "{2}"]',
        "I. {0}\nII. {1}\nIII. {2}\n",
        "Names for Monday\n{0}\n{1}\n{2}\n",
        "{0},{1}, and {2}.\n",
        "{0}; {1}; {2}",
        "{0}\t{1}\t{2}",
        "First name,Last name\nAlexei,Navalny\nMacky,Sall\nKais,Saied\n",
        "Nom;Prénom\nNavalny;Alexei\nSall;Macky\nSaied;Kais\n",
        "Name,Surname\nAlexei,Navalny\nMacky,Sall\nKais,Saied\n",
        "Full name,Surname\n{0},Navalny\n{1},Sall\n{2},Saied\n",
        "Last, First\nNavalny, Alexei\nSall, Macky\nSaied, Kais\n",
        '"Name (Last, First)",Age\n"Navalny, Alexei",1\n"Sall, Macky",2\n"Saied, Kais",3\n',
    ],
)
def test_layouts(tmp_path, layout, name):
    listed = read(tmp_path, layout.format(*PEOPLE), name)
    assert weights(listed) == [(person, 1) for person in PEOPLE]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Apple, Inc. :2.0\nSall :1.125\nXi :1.5\n"),
        ("a.txt", "Apple, Inc.:2\nSall: 1.125\nXi = 1.5\n"),
        ("a.txt", "▁A P :2 #0.35 @Apple,_Inc.\n▁S all :1.125\n▁Xi :1.5 #0.2\n"),
        ("a.txt", "Apple, Inc.:2, Sall:1.125, Xi:1.5"),
        ("a.txt", "1. Apple, Inc., 2\n2. Sall, 1.125\n3. Xi, 1.5\n"),
        ("a.csv", "Apple, Inc.;2\nSall;1,125\nXi;1,5\n"),
        ("a.json", '{"Apple, Inc.": 2, "Sall": 1.125, "Xi": {"weight": 1.5}}'),
        ("a.json", '[["Apple, Inc.", 2], ["Sall", 1.125], ["Xi", 1.5]]'),
        ("a.yaml", "Apple, Inc.: 2\nSall: 1.125\nXi: 1.5\n"),
    ],
)
def test_layouts_with_weights(tmp_path, name, text):
    assert weights(read(tmp_path, text, name)) == [("Apple, Inc.", 2), ("Sall", 1.125), ("Xi", 1.5)]


def test_other_weights_tell_what_a_point_means(tmp_path):
    assert weights(read(tmp_path, "Sall;1.200\nXi;2,5\n")) == [("Sall", 1200), ("Xi", 2.5)]
    assert weights(read(tmp_path, "Sall,1.200\nXi,0.500\n")) == [("Sall", 1.2), ("Xi", 0.5)]
    assert weights(read(tmp_path, "name,weight\nPrism,2013\n")) == [("Prism", 2013)]
    assert weights(read(tmp_path, "name,year\nPrism,2013\n")) == [("Prism", 1)]


ORDINARY = [
    *("Apple, Inc.", "3M", "50 Cent", ".NET", "C++", "C#", "1. FC Köln", "A. Lincoln", "*NSYNC"),
    *("10,000 Maniacs", "Warhammer 40,000", "John 3:16", "Space: 1999", "Web 2.0", "Boeing 737"),
    *("Martin Luther King, Jr.", "Washington, D.C.", "Earth, Wind & Fire", "7-Eleven", "M*A*S*H"),
    *(
        "Yahoo!",
        "2 Chainz",
        "Star Wars: Andor",
        "Micro Devices (AMD)",
        "People",
        "First",
        "'t Hooft",
    ),
]


@pytest.mark.parametrize("name", ["names.txt", "names.csv"])
@pytest.mark.parametrize("item", ["{1}\n", "- {1}\n", "{0}. {1}\n", "{1} :1\n"])
def test_ordinary_names_stay_as_they_are(tmp_path, name, item):
    text = "".join(item.format(*each) for each in enumerate(ORDINARY, 1))
    listed = read(tmp_path, text, name)
    assert (weights(listed), listed.unusable) == ([(each, 1) for each in ORDINARY], [])


@pytest.mark.parametrize("written", [each for each in ORDINARY if each[:2] != "1."])
def test_a_list_of_one(tmp_path, written):
    assert weights(read(tmp_path, written, "names.txt")) == [(written, 1)]


@pytest.mark.parametrize(
    "names",
    [["2 Chainz", "3 Doors Down"], ["V. Putin", "I. Asimov"], ["Boeing 737", "Apollo 11", "G 20"]],
)
def test_names_that_look_like_a_layout(tmp_path, names):
    assert weights(read(tmp_path, "\n".join(names), "a.txt")) == [(name, 1) for name in names]


def test_phrases_keep_their_commas(tmp_path):
    listed = read(tmp_path, "phrase\nParis, Texas\n", "names.txt")
    assert weights(listed) == [("Paris, Texas", 1)]


def test_a_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "Made on Monday")
        sheet = book.add_worksheet()
        sheet.write("B2", "Guests")
        sheet.write_row("B4", ["Name", "Weight", "Document"])
        sheet.write_row("B5", ['Erdoğan "RTE"', 1.125, 4330115])
        sheet.write_row("B7", ["Apple, Inc."])
    listed = read_names(tmp_path / "a.xlsx")
    assert [name._replace(source="names") for name in listed.names] == [
        ListedName('Erdoğan "RTE"', 1.125, document="4330115", line=5),
        ListedName("Apple, Inc.", line=7),
    ]
    assert [(line, text) for line, text, *_ in listed.unusable] == [(1, "Notes"), (2, "Guests")]
    (tmp_path / "a.xlsx").write_bytes((tmp_path / "a.xlsx").read_bytes()[:300])
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        read_names(tmp_path / "a.xlsx")


def test_a_table_in_a_word_file(tmp_path):
    document = docx.Document()
    document.add_heading("Monday")
    cells = [cell for row in document.add_table(2, 2).rows for cell in row.cells]
    for cell, text in zip(cells, ["Name", "Weight", "Macky Sall", "2"], strict=True):
        cell.text = text
    document.save(tmp_path / "a.docx")
    assert weights(read_names(tmp_path / "a.docx")) == [("Macky Sall", 2)]


def test_excels_text_files(tmp_path):
    path, text = tmp_path / "a.csv", "name\tweight\r\nMüller\t2\r\n"
    path.write_bytes(text.encode("utf-16"))
    assert weights(read_names(path)) == [("Müller", 2)]
    path.write_bytes(text.encode("cp1252"))
    assert weights(read_names(path, "cp1252")) == [("Müller", 2)]
    with pytest.raises(InputError, match=r"a.csv:2: .*--encoding"):
        read_names(path)


@pytest.mark.parametrize("gap", ["\n", ",\n"])
def test_a_title_above_weights_with_no_header(tmp_path, gap):
    listed = read(tmp_path, f"Monday's report,\n{gap}Sall,2\nXi,3\n")
    assert weights(listed) == [("Sall", 2), ("Xi", 3)]
    assert [row.line for row in listed.unusable] == [1]


def test_one_line_of_several_names_is_reported(tmp_path):
    listed = read(tmp_path, "Sall\nXi\nNavalny, Saied, Raisi\n", "names.txt")
    assert weights(listed) == [("Sall", 1), ("Xi", 1)]
    assert "several names" in listed.unusable[0].reason


def test_several_lists_are_merged_and_a_bad_row_names_its_file(tmp_path):
    (tmp_path / "a.txt").write_text("Navalny\nSall\n")
    (tmp_path / "b.csv").write_text("name,weight\nSALL,3\nSaied,2\nKim,-1\n")
    listed = read_names([tmp_path / "a.txt", tmp_path / "b.csv"])
    assert weights(listed) == [("Navalny", 1), ("Sall", 3), ("Saied", 2)]
    assert str(*listed.unusable).startswith(f"{tmp_path}/b.csv:4: Kim -1: the weight")


@pytest.mark.parametrize("end", ["", ",2"])
def test_a_respelling_beside_a_name_is_its_pronunciation(tmp_path, end):
    listed = read(tmp_path, f"Alexei Navalny (nah-VAHL-nee){end}\nXi [SHEE]{end}\n")
    assert [(name.written, name.pronunciations) for name in listed.names] == [
        ("Alexei Navalny", (("Alexei", "nah-VAHL-nee"),)),
        ("Xi", (("SHEE",),)),
    ]


@pytest.mark.parametrize("corner", ["XFD1048576", "Z500000"])
def test_a_workbook_with_a_far_cell_is_refused(tmp_path, corner):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "Navalny"), sheet.write(corner, "stray")
    with pytest.raises(InputError, match=r"a\.xlsx: too large.*stray cell"):
        read_names(tmp_path / "a.xlsx")


def test_a_workbook_that_unpacks_to_too_much_is_refused(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        book.add_worksheet().write("A1", "Navalny")
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b" " * 201_000_000)
    with pytest.raises(InputError, match="may unpack to 200 MB"):
        read_names(path)


def test_a_map_from_names_to_their_aliases_is_told_from_names_under_headings(tmp_path):
    listed = read(tmp_path, "CAPEX: [cap x, capecks]\nZorvex: [Sorvecks]\n", "a.yaml")
    aliases = {name.written: name.aliases for name in listed.names}
    assert aliases == {"CAPEX": ("cap x", "capecks"), "Zorvex": ("Sorvecks",)}
    assert weights(read(tmp_path, "Zorvex: [Zorvecks]", "a.yaml")) == [("Zorvex", 1)]
    assert weights(read(tmp_path, "people: [Pele, Sall]", "a.yaml")) == [("Pele", 1), ("Sall", 1)]
    with pytest.raises(InputError, match="expected a list"):
        read(tmp_path, "people: [Sall]\nplaces: [Dakar]", "a.yaml")
