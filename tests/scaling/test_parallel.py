import itertools
import socket
from functools import partial
from pathlib import Path

import pytest
from scaling import job_functions as work

from onoma.parallel import Failure, Jobs, map_jobs, try_jobs
from onoma_kws.errors import InputError, OnomaError


@pytest.fixture(params=["alone", "processes", "cluster"])
def jobs(request):
    if request.param == "cluster":
        return Jobs(scheduler=request.getfixturevalue("cluster"))
    return Jobs(1 if request.param == "alone" else 2)


def test_results_keep_their_order_around_a_failure(jobs):
    results = list(try_jobs(work.square, range(6), jobs))
    assert results == [0, 1, 4, Failure("ValueError: three"), 16, 25]


def test_map_raises_the_first_failure(jobs):
    with pytest.raises(ValueError, match="three"):
        list(map_jobs(work.square, range(6), jobs))


def test_items_are_drawn_only_a_little_ahead(jobs):
    items = itertools.count(4)
    assert list(itertools.islice(map_jobs(work.square, items, jobs), 2)) == [16, 25]
    assert next(items) <= 4 + 2 + 8


def test_a_model_loads_once_a_worker_and_again_in_the_next_call(jobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for text in ("old", "new"):
        Path("model").write_text(text)
        loaded = set(map_jobs(partial(work.use_model, Path("model")), range(12), jobs))
        assert {found for found, _ in loaded} == {text}
        assert len(loaded) <= 2


def test_what_would_fail_every_item_is_raised(jobs, tmp_path):
    with pytest.raises(InputError, match="no model"):
        list(try_jobs(partial(work.use_model, tmp_path / "absent"), range(4), jobs))
    with pytest.raises(OSError, match="No space"):
        list(try_jobs(work.fill_disk, range(4), jobs))


def test_an_item_that_kills_every_worker_fails_alone():
    results = list(try_jobs(work.die_at_two, range(5), Jobs(2)))
    assert results[:2] + results[3:] == [0, 1, 3, 4]
    assert "worker died 3 times" in results[2].cause


def test_a_scheduler_that_is_not_there(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("onoma.parallel.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        jobs = Jobs(scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(OnomaError, match="no Dask scheduler answers"):
            list(map_jobs(work.square, [1], jobs))


# Last, since it leaves the cluster one worker short.
@pytest.mark.parametrize("jobs", ["processes", "cluster"], indirect=True)
def test_a_lost_workers_items_are_retried(jobs, tmp_path):
    assert list(map_jobs(partial(work.die_once_at_two, tmp_path), range(9), jobs)) == [*range(9)]
    assert (tmp_path / "died").exists()
