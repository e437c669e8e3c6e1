from functools import partial
from pathlib import Path

import pytest

from panokit.batch import runner
from panokit.batch.outcome import Outcome


def test_an_interrupted_batch_reports_every_file_that_it_finished():
    finished, reported = [], []

    def do(path):
        finished.append(path)
        return Outcome(path)

    def done(outcome):
        reported.append(outcome.file)
        if len(reported) == 3:
            raise KeyboardInterrupt

    paths = [Path(f"{number:03}") for number in range(100)]
    with pytest.raises(KeyboardInterrupt):
        runner.run([runner.Work(path, partial(do, path)) for path in paths], done, workers=2)
    assert reported == sorted(finished) and len(finished) < 20
