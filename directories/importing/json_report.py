"""The object that `import_catalog --json` prints. Other programs read it, so its keys stay as they are."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from ..errors import Cause
from .formats import FORMATS
from .plan import ImportPlan, Problem

OUTCOMES = ("added", "changed", "retired", "unchanged", "refused")


def json_report(plan: ImportPlan, refusal: str, *, dry_run: bool) -> dict[str, Any]:
    """Return what an import did or would do. `refusal` says why it may not go ahead, if it may not."""
    counts = {name: dict.fromkeys(OUTCOMES, 0) for name in (*FORMATS, "branches")}
    for tally in plan.tallies():
        counts[tally.table_name] = {outcome: getattr(tally, outcome) for outcome in OUTCOMES}
    causes = defaultdict(list)
    for fault in plan.faults:
        causes[fault.file, fault.row].append(fault.cause)
    return {
        "applied": plan.applied,
        "dry_run": dry_run,
        "error": refusal or None,
        "counts": counts,
        "refused": [_entry(error, causes[error.file, error.row]) for error in plan.errors],
        "warnings": [_entry(warning, [warning.cause]) for warning in plan.warnings],
        "held": asdict(plan.held),
    }


def _entry(problem: Problem, causes: Iterable[str]) -> dict[str, Any]:
    columns = sorted({Cause.of(cause).column for cause in causes} - {""})
    return {"file": problem.file, "row": problem.row or None, "cause": problem.cause, "columns": columns}
