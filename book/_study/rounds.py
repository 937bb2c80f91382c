"""One round of the study draws one data set for each cell of the paper's figures 3 to 8."""

import shutil
import time
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from llvmlite.binding import get_host_cpu_name
from tqdm import tqdm

from rfbook import models
from rfbook.study import PaperStudy, paper

from .record import Record

SETTINGS: dict[str, Any] = {
    "study": {
        "random_state": 0,
        "trees": 1000,
        "cut_trees": 10_000,
        "n_test": 2000,
        "dimensions": paper.DIMENSIONS,
    },
    "risk_sizes": {"Sinus": paper.SIZES, "Friedman1": paper.SIZES, "Tree": paper.TREE_SIZES},
    "cut_sizes": {
        "Sinus": (10, 25, 50, 100, 200, 500),
        "Friedman1": (10, 25, 50, 100, 500, 1000),
        "Tree": (10, 25, 50, 100, 200, 500),
    },
    # As in the paper's figures. The other weak coordinates have the law of the weak ones kept.
    "coordinates_kept": 20,
}


def one_round(study: PaperStudy, settings: dict[str, Any], replicate: int) -> dict:
    # The largest cells go first, so that the small ones keep the other workers busy.
    study = replace(study, replicates=[replicate], dimensions=study.dimensions[::-1])
    risks = pd.concat(
        study.risks(getattr(models, name), sizes=sizes[::-1]).sort_values(["d", "n"])
        for name, sizes in settings["risk_sizes"].items()
    )
    cuts = pd.concat(
        study.cut_shares(getattr(models, name), sizes=sizes[::-1]).sort_values(["n", "entry"])
        for name, sizes in settings["cut_sizes"].items()
    )
    kept = cuts[cuts.entry < settings["coordinates_kept"]]
    return {
        "risks": risks[["model", "d", "n", "replicate", "original", "level", "best"]],
        "cuts": kept[["model", "n", "replicate", "entry", "node", "path"]],
    }


def extend(folder: Path, settings: dict[str, Any], data_sets: int, is_local: bool = True) -> None:
    """Add rounds until the record has this many data sets. Checkpoints hold the one under way."""
    record, unfinished = Record(folder, settings), folder / "checkpoints"
    study = PaperStudy(**settings["study"], n_jobs=-1, progress=False)
    versions = {name: version(name) for name in ("rfbook", "numba", "numpy")}
    to_do = range(record.rounds, data_sets)
    for replicate in tqdm(to_do, initial=to_do.start, total=data_sets, unit="data set"):
        wall, processor = time.perf_counter(), time.process_time()
        tables = one_round(replace(study, checkpoint=unfinished), settings, replicate)
        cost = {
            "wall_seconds": round(time.perf_counter() - wall),
            "cpu_seconds": round(time.process_time() - processor) if is_local else None,
            "machine": get_host_cpu_name() if is_local else "cluster",
        }
        record.add(tables, cost | versions)
        shutil.rmtree(unfinished)
