"""A running Recoverer takes up an updated model."""

import shutil
import threading

import pytest
from api.spoken import HEARD, MEANT
from stages.toy_experiment import onoma

from onoma import OnomaError, Recoverer

NEW_HEARD, NEW_MEANT = (
    f"The court sent {each} to prison." for each in ("Lukashenco", "Lukashenko")
)


def wait_for_loading():
    for thread in threading.enumerate():
        if thread.name == "onoma-reload":
            thread.join()


@pytest.fixture
def own_model(model, tmp_path):
    return shutil.copytree(model, tmp_path / "model")


def test_calls_and_a_stream_go_on_through_an_update(own_model, tmp_path):
    recoverer, answers, is_over = Recoverer(own_model, ["Navalny"]), [], threading.Event()
    stream = recoverer.stream(["Saakashvili"])

    def turn(text):
        return f"{stream.feed(text).text} {stream.flush().text}".strip()

    def call():
        while not is_over.wait(0.01):
            answers.append(recoverer.recover(HEARD).text)
        answers.append("over")

    assert recoverer.recover(NEW_HEARD).text == turn(NEW_HEARD) == NEW_HEARD
    (tmp_path / "today.txt").write_text(
        f"{NEW_MEANT} Lawyers for Lukashenko will appeal.\nIn prison, Lukashenko met the police.\n"
        "After the court closed, Lukashenko spoke. They asked Lukashenko about prison.\n"
    )
    (caller := threading.Thread(target=call)).start()
    try:
        update = onoma("train", "--update", "--corpus", tmp_path / "today.txt", "--out", own_model)
        turn("Hello.")  # any call notices the update
        wait_for_loading()
    finally:
        is_over.set()
        caller.join()
    assert update.exit_code == 0
    assert (set(answers[:-1]), answers[-1]) == ({MEANT}, "over")
    assert recoverer.recover(NEW_HEARD).text == turn(NEW_HEARD) == NEW_MEANT
    assert turn("They met Saakashvilli.") == "They met Saakashvili."


def test_a_model_that_is_damaged_or_gone_leaves_the_old_in_use(own_model, caplog):
    recoverer = Recoverer(own_model, ["Navalny"])
    (own_model / "model.json").write_text("{")
    for _ in range(3):
        assert recoverer.recover(HEARD).text == MEANT
        wait_for_loading()
    assert caplog.text.count("the old model stays in use") == 1
    shutil.rmtree(own_model)
    with pytest.raises(OnomaError):
        recoverer.reload()
    assert recoverer.recover(HEARD).text == MEANT


def test_reload_reads_the_list_again(tmp_path):
    (names := tmp_path / "names.txt").write_text("Tsitsipas\n")
    recoverer = Recoverer(names=names)
    names.write_text("Navalny\n")
    assert recoverer.recover(HEARD).text == HEARD
    recoverer.reload()
    assert recoverer.recover(HEARD).text == MEANT
