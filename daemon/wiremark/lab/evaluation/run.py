"""An evaluation from its plan to its results."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from wiremark.lab.evaluation.attacks import ATTACKS
from wiremark.lab.evaluation.baselines.results import Baseline, compare_baselines
from wiremark.lab.evaluation.bench import Bench
from wiremark.lab.evaluation.plan import Plan
from wiremark.lab.evaluation.study import Samples, Study
from wiremark.lab.evaluation.summary import Quality, Summary, quality_of, summarise

# Told how many steps are done, how many there are, and what comes next.
OnStep = Callable[[int, int, str], object]


@dataclass(frozen=True)
class Results:
    plan: Plan
    unmarked: Quality
    schemes: list[Summary]
    baselines: list[Baseline]


def evaluate(plan: Plan, on_step: OnStep, *, fresh: bool = False) -> Results:
    """Measure whatever an earlier run under the same conditions has not."""
    bench = Bench(plan)
    if fresh:
        bench.notebook.clear()
    unmarked, studies = Samples(bench), [Study(bench, scheme) for scheme in plan.schemes]
    steps: dict[str, Callable[[], object]] = {"unmarked: drafting": unmarked.expectations}
    for study in studies:
        steps[f"{study.name}: drafting"] = study.samples
        steps[f"{study.name}: quality"] = study.expectations
        steps[f"{study.name}: detection"] = study.by_length
        steps[f"{study.name}: essays"] = study.on_essays
        for name, attack in ATTACKS.items():
            steps[f"{study.name}: {attack.title.lower()}"] = partial(study.after, name)
    steps["baselines"] = partial(compare_baselines, bench)
    for done, (title, step) in enumerate(steps.items()):
        on_step(done, len(steps), title)
        step()
    on_step(len(steps), len(steps), "summing up")
    summaries = list(map(summarise, studies))
    return Results(plan, quality_of(unmarked), summaries, compare_baselines(bench))
