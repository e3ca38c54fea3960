import os
import signal
import subprocess
import sys

import pytest


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_none_of_a_transcripts_words_behind(tmp_path, sent):
    (tmp_path / "talk.txt").write_text("They asked about Navalnee.")
    (temporary := tmp_path / "temporary").mkdir()
    os.mkfifo(names := tmp_path / "names.txt")  # the run waits here, with the transcript read
    command = (
        f"-m onoma recover --transcript {tmp_path}/talk.txt --names {names} --out {tmp_path}/o"
    )
    with (
        subprocess.Popen(
            [sys.executable, *command.split()],
            env=os.environ | {"TMPDIR": str(temporary)},
            preexec_fn=lambda: signal.signal(sent, signal.SIG_DFL),  # the tests may run under nohup
        ) as run,
        names.open("w"),
    ):
        run.send_signal(sent)
        assert run.wait(60) == 128 + sent
    assert list(temporary.iterdir()) == []
