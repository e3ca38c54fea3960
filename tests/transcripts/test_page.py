from doc_pages import code_blocks, run_page


def test_the_commands_of_the_page(tmp_path):
    printed = run_page("transcripts.md#formats", tmp_path)
    assert printed.count("They asked about <i>Navalny</i>,\nthen left.\n") == 2


def test_the_python_of_the_page(capsys):
    exec(*code_blocks("python.md#making-your-own-edits", "python"), {})
    assert capsys.readouterr().out == "They asked about Navalny, then left.\n"
