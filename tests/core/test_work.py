import threading

import pytest

from ambulo.core.work import Work
from ambulo.pipeline import run_batch


@pytest.mark.parametrize("jobs", [1, 3])
def test_outcomes_keep_their_order_and_progress_is_reported(jobs):
    reports = []
    assert Work(jobs, lambda *report: reports.append(report)).map(str, range(20), "Step") == list(map(str, range(20)))
    assert reports == [("Step", done, 20) for done in range(1, 21)]


def test_as_many_tasks_run_at_once_as_there_are_jobs():
    meeting = threading.Barrier(2, timeout=30)

    def task(_):
        meeting.wait()
        return threading.get_ident()

    assert len(set(Work(2).map(task, range(6)))) == 2


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_failure_reaches_the_caller(jobs):
    with pytest.raises(ZeroDivisionError):
        Work(jobs).map(lambda n: 1 / n, [2, 1, 0, 3])


def test_the_first_of_several_failures_is_raised_whichever_comes_sooner():
    later_has_failed = threading.Event()

    def task(number):
        if number == 0:
            later_has_failed.wait(30)
        later_has_failed.set()
        raise ValueError(f"item {number}")

    with pytest.raises(ValueError, match="item 0"):
        Work(2).map(task, range(4))


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_maps_within_maps_never_exceed_the_cores(jobs):
    work, cores = Work(jobs), threading.Semaphore(jobs)

    def square(number):
        assert cores.acquire(blocking=False)
        threading.Event().wait(0.001)
        cores.release()
        return number**2

    assert work.map(lambda count: sum(work.map(square, range(count))), range(7)) == [0, 0, 1, 5, 14, 30, 55]


def meets_a_helper(work):
    """Whether a second thread joins a long map."""
    threads = set()

    def note(_):
        threads.add(threading.get_ident())
        threading.Event().wait(0.01 * (len(threads) < 2))

    work.map(note, range(3000))
    return len(threads) == 2


def test_a_core_that_runs_out_of_items_helps_within_the_last():
    work = Work(2)
    assert work.map(lambda is_long: is_long and meets_a_helper(work), [False, True]) == [False, True]


def test_a_core_that_runs_out_of_inputs_helps_with_the_last():
    outcomes = run_batch(lambda source, work: source.name == "long" and meets_a_helper(work), ["long", "a"], Work(2))
    assert [outcome.value for outcome in outcomes] == [True, False]
