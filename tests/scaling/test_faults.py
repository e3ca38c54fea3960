import json
import resource
import shutil
from functools import partial

import numpy as np
import pytest
from scaling import forking, job_functions
from stages.toy_experiment import contents, model_contents, onoma, write_data

from onoma_kws.runtime.arrays import save_array


@pytest.fixture(scope="module")
def conf(tmp_path_factory):
    return write_data(tmp_path_factory.mktemp("faults") / "data")


@pytest.fixture(scope="module")
def clean(conf):
    directory = conf.parents[1] / "clean"
    assert onoma("run", conf, "--exp-dir", directory).exit_code == 0
    return directory


@pytest.fixture
def exp(clean, request):
    """Beside the clean run, since some files hold relative paths."""
    return clean.with_name(request.node.name.replace("[", "-").rstrip("]"))


@pytest.fixture(scope="module")
def forked(conf, clean):
    warm = shutil.copytree(clean, clean.with_name("warm"))
    with forking.fork_server() as call:
        call(forking.warm_up, "run", conf, "--exp-dir", warm, "--stage", "ranking", "--force")
        yield partial(call, forking.run)


@pytest.fixture
def crash_everywhere(forked, tmp_path):
    def crashes(arguments, fault, directory):
        """Run until a run gets through. Yield the status and last line of each that does not."""
        prepare = partial(forking.fail_at_next_rename, fault, directory, tmp_path / "seen")
        for _ in range(200):
            if (ended := forked(arguments, prepare)[0])[0] == 0:
                return
            yield ended
        pytest.fail("the runs make no progress")

    return crashes


def test_killed_at_every_point(conf, clean, exp, crash_everywhere):
    endings = list(crash_everywhere(["run", conf, "--exp-dir", exp], forking.kill, exp))
    assert len(endings) > 20
    assert set(endings) == {(forking.KILLED, "")}
    assert contents(exp) == contents(clean)
    assert not list(exp.rglob(".partial-*"))


def test_a_disk_that_fills_at_every_point_of_recovery(conf, clean, exp, crash_everywhere):
    shutil.copytree(clean, exp, ignore=shutil.ignore_patterns("*.ctm", "hits.jsonl"))
    arguments = ["run", conf, "--exp-dir", exp]
    endings = list(crash_everywhere(arguments, forking.fill_disk, exp / "talk"))
    assert len(endings) >= 10
    assert set(endings) == {(1, "Error: [Errno 28] No space left on device")}
    assert contents(exp) == contents(clean)


def test_writes_that_stop_half_way(conf, clean, exp, forked):
    statuses, largest = [], max(path.stat().st_size for path in clean.rglob("*.*"))
    for size in (400, 3000, largest // 2, largest - 1, resource.RLIM_INFINITY):
        limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
        statuses.append(forked(["run", conf, "--exp-dir", exp], limit)[0][0])
    assert statuses == [1, 1, 1, 1, 0]
    assert contents(exp) == contents(clean)


def test_two_runs_at_once(conf, clean, exp, forked):
    assert [status for status, _ in forked(["run", conf, "--exp-dir", exp], None, 2)] == [0, 0]
    assert contents(exp) == contents(clean)


@pytest.mark.parametrize("fault", [forking.kill, forking.fill_disk])
def test_an_interrupted_update_leaves_the_old_model(clean, tmp_path, crash_everywhere, fault):
    day, updated, model = tmp_path / "day.jsonl", tmp_path / "updated", tmp_path / "model"
    day.write_text(json.dumps({"text": "the police asked Zelensky about the election"}))
    update = ["train", "--update", "--corpus", day, "--out"]
    for copy in (updated, model):
        shutil.copytree(clean / "model", copy)
    assert onoma(*update, updated).exit_code == 0
    old, new = model_contents(model), model_contents(updated)
    left = [model_contents(model) for _ in crash_everywhere([*update, model], fault, model)]
    assert left
    assert all(each == old for each in left)
    assert model_contents(model) == new != old


def test_two_local_jobs_give_the_same_result(conf, clean, exp):
    shutil.copytree(clean, exp, ignore=shutil.ignore_patterns("*.ctm", "hits.jsonl"))
    assert onoma("run", conf, "--exp-dir", exp, "--jobs", 2).exit_code == 0
    assert contents(exp) == contents(clean)


def test_a_cluster_that_loses_a_worker_gives_the_same_result(conf, clean, exp, cluster):
    from distributed import Client

    with Client(cluster) as client:
        client.wait_for_workers(2, timeout=60)
        client.run(job_functions.die_once_on_opening, ".npz", exp.with_name("died"))
        assert onoma("run", conf, "--exp-dir", exp, "--scheduler", cluster).exit_code == 0
        assert len(client.nthreads()) == 1
    assert contents(exp) == contents(clean)


@pytest.mark.parametrize("size", [10, 100_000])
def test_an_array_that_lacks_only_its_last_byte_is_an_error(tmp_path, size):
    array = np.arange(size)
    save_array(tmp_path / "whole.npy", array)
    assert np.array_equal(np.load(tmp_path / "whole.npy"), array)
    limits, room = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        (tmp_path / "whole.npy").stat().st_size,
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (room - 1, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            save_array(tmp_path / "cut.npy", array)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
