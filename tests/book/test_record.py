"""`make study` writes the same record in one run, after a kill, and on a cluster."""

import pandas as pd
import pytest

from book._study.__main__ import main
from book._study.record import Record
from rfbook import models
from rfbook.study import PaperStudy, paper
from tests.cluster import local_cluster

SETTINGS = {
    "study": {"random_state": 0, "trees": 20, "cut_trees": 3, "n_test": 20, "dimensions": [5]},
    "risk_sizes": {"Sinus": [20], "Tree": [20, 30]},
    "cut_sizes": {"Friedman1": [20]},
    "coordinates_kept": 7,
}


def run(folder, data_sets, *options):
    main(["--record", str(folder), "--data-sets", str(data_sets), *options], SETTINGS)
    return {name: (folder / name).read_text() for name in ("risks.csv", "cuts.csv")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("record")


@pytest.fixture(scope="module")
def whole(folder):
    return run(folder, 3)


def test_the_record_holds_what_the_study_gives(folder, whole):
    study = PaperStudy(**SETTINGS["study"], replicates=3, progress=False)
    direct = study.risks(models.Tree, sizes=[20, 30])
    both = direct.merge(pd.read_csv(folder / "risks.csv"), on=["model", "d", "n", "replicate"])
    assert len(both) == 6
    for column in ("original", "level", "best"):
        assert both[f"{column}_y"].tolist() == pytest.approx(both[f"{column}_x"].tolist(), rel=1e-3)
    assert len(pd.read_csv(folder / "cuts.csv")) == 3 * 7
    assert pd.read_csv(folder / "rounds.csv").replicate.tolist() == [0, 1, 2]


def test_a_kill_in_a_round_loses_no_finished_cell(whole, tmp_path, monkeypatch):
    def killed(*_, **__):
        raise KeyboardInterrupt

    run(tmp_path, 1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PaperStudy, "cut_shares", killed)
        run(tmp_path, 3)
    with monkeypatch.context() as patch:
        patch.setattr(paper.OutOfBagSearch, "fit", killed)
        run(tmp_path, 2)
    assert run(tmp_path, 3) == whole


def test_rows_of_a_round_that_was_never_listed_are_replaced(whole, tmp_path):
    run(tmp_path, 1)
    listed = (tmp_path / "rounds.csv").read_text()
    run(tmp_path, 2)
    (tmp_path / "rounds.csv").write_text(listed)
    assert run(tmp_path, 3) == whole


def test_a_record_made_with_other_settings_is_refused(folder, whole):
    with pytest.raises(ValueError, match="other settings"):
        Record(folder, SETTINGS | {"coordinates_kept": 8})


def test_a_cluster_writes_the_same_record(whole, tmp_path):
    with local_cluster(tmp_path) as cluster:
        assert run(tmp_path / "record", 3, "--cluster", cluster.scheduler_address) == whole
    assert set(pd.read_csv(tmp_path / "record" / "rounds.csv").machine) == {"cluster"}
