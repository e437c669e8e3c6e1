import subprocess
import sys
import threading

import pytest

from panokit.sphere.bands import in_bands

AFTER_THE_MAIN_THREAD = """import threading, cv2, numpy, panokit
def late():
    threading.main_thread().join()
    print(panokit.rotate(numpy.ones((400, 800), "u1"), pitch=5).sum())
cv2.setNumThreads(2)
threading.Thread(target=late).start()"""


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setattr("cv2.getNumThreads", lambda: 2)


def test_nested_work_covers_each_band_once():
    done = []
    in_bands(lambda outer: in_bands(lambda inner: done.append((outer.stop, inner.stop)), 5, 2), 9, 1)
    assert sorted(done) == [(outer, inner) for outer in range(1, 10) for inner in (2, 4, 5)]


@pytest.mark.parametrize("in_the_caller", [True, False])
def test_an_error_in_any_thread_stops_the_others(in_the_caller):
    caller, both_at_work, done = threading.current_thread(), threading.Barrier(2), []

    def work(band):
        if band.start < 2:
            both_at_work.wait(30)
            if (threading.current_thread() is caller) == in_the_caller:
                raise KeyboardInterrupt
        done.append(threading.Event().wait(0.002))

    with pytest.raises(KeyboardInterrupt):
        in_bands(work, 3000, 1)
    assert len(done) < 2999


def test_a_thread_may_outlive_the_main_one():
    result = subprocess.run([sys.executable, "-c", AFTER_THE_MAIN_THREAD], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("320000\n", "")
