"""The reference demo: three experiments on their defaults, cut down to their first tables."""

from dataclasses import replace

from lsqlab.record import Record
from lsqlab.runs.execute import execute
from lsqlab.runs.plan import job_for

SIZES = [1, 2, 3, 5, 8, 12]


def reference_demo() -> tuple[str, list[Record]]:
    """The headline, and the results to print. Call within `computing`."""
    hat, sweep, montecarlo = (
        execute(job_for(name, {"sizes": SIZES})) for name in ("hat", "sweep", "montecarlo")
    )
    errors, estimates = sweep.tables["sweep"]["train_mse"], montecarlo.tables["estimates"]
    course = "only falls" if sweep.summary["train_mse_never_rose"] else "does not always fall"
    headline = (
        f"Least squares on {hat.summary['n']} points, with at most {sweep.config['max_b']} polynomial basis "
        f"functions. Training error {course}, from {errors[0]:.4f} to {errors[-1]:.4f}. At b = "
        f"{hat.summary['b']} the hat matrix has trace {hat.summary['trace']:.2f} and rank "
        f"{hat.summary['rank']}. Over {montecarlo.summary['reps']} repetitions the largest absolute bias is "
        f"{montecarlo.summary['max_abs_bias']:.1e}, yet one estimate has standard deviation "
        f"{estimates['sd'].max():.4f}."
    )
    return headline, [replace(result, views=result.views[:1]) for result in (hat, sweep, montecarlo)]
