"""`demo`: from synthetic video to a report and an identity, through the same calls as a user's own recordings."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ambulo.core.work import Work
from ambulo.pipeline.analysis import analyze
from ambulo.pipeline.batch import AnyPath, Outcome, run_batch
from ambulo.pipeline.identity import Answer, enroll, identify, people
from ambulo.pipeline.native import native_code
from ambulo.pipeline.results import REPORT_FILE

if TYPE_CHECKING:
    from ambulo import simulation

Value = TypeVar("Value")


_CONSENT = "A simulated person, made by ambulo demo"
_DURATION = 3.6  # seconds: a few strides, all within the rig's view


class _Take(NamedTuple):
    person: str
    body_seed: int
    occasion: int  # seeds the walk's own variation
    heading: float  # radians


_ENROLLED = {f"walker-{n}": _Take(f"walker-{n}", n, 0, 0.0) for n in (1, 2, 3)}
_RETURNING, _STRANGER = "walker-2-again", "stranger"
_TAKES = _ENROLLED | {_RETURNING: _Take("walker-2", 2, 1, 2.8), _STRANGER: _Take("stranger", 4, 0, 0.3)}


@dataclass(frozen=True)
class Demo:
    """What the demo made and found."""

    trials: tuple[Path, ...]
    gallery: Path
    enrolled: tuple[str, ...]
    returning: Answer  # for another walk, the other way, of `returning_person`
    returning_person: str
    stranger: Answer  # for a person who is not enrolled
    report: Path  # of the returning walk


def demo(out: AnyPath, work: Work | None = None) -> Demo:
    """Film five synthetic walks into `out`, analyse them, enrol three people and identify the other two walks.

    A second run into the same folder keeps the videos, the results and the gallery.
    """
    # Every name starts with "demo-", so that nothing mixes with a lab's own trials, results or gallery in `out`.
    folder, work = Path(out), work or Work()
    trials, gallery = tuple(folder / "demo-trials" / name for name in _TAKES), folder / "demo-gallery.sqlite"
    with native_code():
        _values(run_batch(_film, [trial for trial in trials if not trial.exists()], work, "Walks filmed"))
        results = dict(zip(_TAKES, _values(analyze(trials, folder / "demo-results", work=work)), strict=True))
        known = {each.person for each in people(gallery)} if gallery.exists() else set()
        for name, take in _ENROLLED.items():
            if take.person not in known:
                _values(enroll(gallery, results[name], person=take.person, consent=_CONSENT, work=work))
        returning, stranger = identify(gallery, [results[_RETURNING], results[_STRANGER]], work=work)
    return Demo(
        trials=trials,
        gallery=gallery,
        enrolled=tuple(take.person for take in _ENROLLED.values()),
        returning=returning,
        returning_person=_TAKES[_RETURNING].person,
        stranger=stranger,
        report=results[_RETURNING] / REPORT_FILE,
    )


def simulated_walk(name: str) -> "simulation.Walk":
    """The truth behind the demo's trial of this name."""
    from ambulo.simulation import Walk, WalkOptions, make_person

    take = _TAKES[name]
    return Walk(make_person(take.body_seed), WalkOptions(duration=_DURATION, heading=take.heading), seed=take.occasion)


def _film(trial: Path, work: Work) -> Path:
    from ambulo.simulation import film

    return film(simulated_walk(trial.name), trial, work=work)


def _values(outcomes: Iterable[Outcome[Value]]) -> list[Value]:
    """The demo has no use for a part of its walks, so the first error ends it."""
    finished = list(outcomes)
    for outcome in finished:
        if outcome.error:
            raise outcome.error
    return [outcome.value for outcome in finished if outcome.value is not None]
