"""`enroll`, `identify`, `verify`, `people` and `forget`: from inputs to a gallery, and back."""

import math
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ambulo.core.errors import AmbuloError, InputError
from ambulo.core.work import Work
from ambulo.pipeline.batch import AnyPath, Outcome, as_paths, blaming, run_batch
from ambulo.pipeline.inputs import load_walk
from ambulo.pipeline.manifest import read_manifest
from ambulo.pipeline.record import read_record
from ambulo.pipeline.settings import SettingError, Settings
from ambulo.pipeline.walk import Walk
from ambulo.recognition import (
    DEFAULT_FALSE_MATCH_RATE,
    DEFAULT_METHOD,
    MATCHERS,
    Candidate,
    Decision,
    Enrolment,
    Gallery,
    Matcher,
    Person,
    Recognizer,
    Sample,
    Signature,
    Threshold,
)
from ambulo.recognition.gallery import not_enrolled
from ambulo.recognition.labels import clean_consent, clean_text
from ambulo.recognition.recognizer import DEFAULT_CANDIDATES

Inputs = AnyPath | Iterable[AnyPath]
Method = str | Matcher | None  # a key of MATCHERS, a matcher of one's own, or None for the default


@dataclass(frozen=True)
class Answer:
    """What `identify` or `verify` says of one input."""

    input: Path
    decision: Literal["match", "no_match", "unusable"]
    person: str | None = None  # None unless there is a match
    candidates: tuple[Candidate, ...] = ()  # best first
    threshold: Threshold | None = None
    traits: dict[str, float] = field(default_factory=dict)  # evidence for the best candidate; positive agrees
    reason: str | None = None  # why the input is unusable

    def as_json(self) -> dict[str, Any]:
        """The line that `--json` prints."""
        line: dict[str, Any] = {
            "input": str(self.input),
            "decision": self.decision,
            "person": self.person,
            "candidates": [{"person": person, "score": round(score, 3)} for person, score in self.candidates],
        }
        if self.threshold is None:
            return line | {"reason": self.reason}
        return line | {
            "threshold": round(self.threshold.score, 3) if math.isfinite(self.threshold.score) else None,
            "false_match_rate": self.threshold.false_match_rate,
            "rate_basis": self.threshold.basis,
            "traits": {family: round(evidence, 3) for family, evidence in self.traits.items()},
        }


def enroll(
    gallery: AnyPath,
    inputs: Inputs,
    *,
    person: str,
    consent: str,
    method: Method = None,
    settings: Settings | None = None,
    work: Work | None = None,
) -> list[Outcome[Enrolment]]:
    """Add one person's walks to a gallery, which is made if need be. Gives an `Outcome` for each input, in order."""
    person, consent = _given(person, "the person's ID"), _given(consent, "the consent", clean_consent)
    return _enroll(Path(gallery), [(source, person, consent) for source in as_paths(inputs)], method, settings, work)


def enroll_manifest(
    gallery: AnyPath,
    manifest: AnyPath,
    *,
    consent: str | None = None,
    method: Method = None,
    settings: Settings | None = None,
    work: Work | None = None,
) -> list[Outcome[Enrolment]]:
    """Add a manifest's walks, except its probes. `consent` stands for the rows that have none in a `consent` column."""
    rows = [row for row in read_manifest(manifest) if row.role != "probe"]
    if not rows:
        raise InputError(manifest, "lists only probes, and those are not enrolled")
    walks = [
        (row.trial, row.person, _given(row.consent or consent or "", f"the consent for {row.person}", clean_consent))
        for row in rows
    ]
    return _enroll(Path(gallery), walks, method, settings, work)


def identify(
    gallery: AnyPath | Recognizer,
    inputs: Inputs,
    *,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    candidates: int = DEFAULT_CANDIDATES,
    method: Method = None,
    settings: Settings | None = None,
    work: Work | None = None,
) -> list[Answer]:
    """Rank the gallery for each input, and decide. `gallery` is a file, or the result of `load_gallery`."""
    check_rate(false_match_rate)
    recognizer = gallery if isinstance(gallery, Recognizer) else load_gallery(gallery, method=method, work=work)

    def decide(probe: Signature) -> Decision:
        return recognizer.identify(probe, false_match_rate=false_match_rate, candidates=candidates)

    return list(_answers(recognizer.matcher, decide, inputs, settings, work))


def verify(
    gallery: AnyPath | Recognizer,
    inputs: Inputs,
    *,
    person: str,
    false_match_rate: float = DEFAULT_FALSE_MATCH_RATE,
    method: Method = None,
    settings: Settings | None = None,
    work: Work | None = None,
) -> list[Answer]:
    """Test, for each input, the claim that the walker is `person`."""
    check_rate(false_match_rate)
    person = _given(person, "the person's ID")
    recognizer = gallery if isinstance(gallery, Recognizer) else load_gallery(gallery, method=method, work=work)
    if person not in recognizer.model.people:
        raise not_enrolled(Path("the gallery" if isinstance(gallery, Recognizer) else gallery), person)

    def decide(probe: Signature) -> Decision:
        return recognizer.verify(probe, person, false_match_rate=false_match_rate)

    return list(_answers(recognizer.matcher, decide, inputs, settings, work))


def people(gallery: AnyPath) -> list[Person]:
    """Who is enrolled, with each walk's consent record."""
    with Gallery(gallery) as opened:
        return opened.people()


def forget(gallery: AnyPath, *, person: str) -> Person:
    """Erase a person from a gallery. Their walks' `source` files and folders are not touched."""
    person = _given(person, "the person's ID")
    with Gallery(gallery) as opened:
        return opened.forget(person)


def sources_of(person: Person) -> list[str]:
    """The inputs that a person was enrolled from and, for result folders that are still there, their recordings."""
    found = []
    for walk in person.walks:
        found.append(walk.source)
        with suppress(InputError, OSError):
            found.append(read_record(Path(walk.source)).origin.path)
    return list(dict.fromkeys(found))


def load_gallery(gallery: AnyPath, *, method: Method = None, work: Work | None = None) -> Recognizer:
    """Fit and calibrate once, for many searches. Later changes to the file, `forget` included, do not reach it."""
    matcher = find_matcher(method)
    with Gallery(gallery) as opened:
        signatures, owners = opened.signatures(matcher, (work or Work()).progress)
    if not signatures:
        raise InputError(gallery, "holds no walk to compare with; add some with `ambulo enroll`")
    return Recognizer(matcher, signatures, owners)


def find_matcher(method: Method) -> Matcher:
    if method is not None and not isinstance(method, str):
        return method
    if (name := method or DEFAULT_METHOD) not in MATCHERS:
        raise SettingError(f"there is no method named {name!r}; choose from {', '.join(MATCHERS)}")
    return MATCHERS[name]


def check_rate(false_match_rate: float) -> None:
    if not 0 < false_match_rate < 1:
        raise SettingError(f"the false match rate is a share between 0 and 1, such as 0.01, not {false_match_rate}")


def sample_of(walk: Walk) -> Sample:
    """What matchers read of a walk. Raises `UnusableWalkError` if it has no full gait cycle."""
    return Sample(walk.motion, walk.gait, walk.measures)


def _given(text: str, what: str, clean: Callable[[str, str], str] = clean_text) -> str:
    try:
        return clean(text, what)
    except AmbuloError as error:
        raise SettingError(str(error)) from error


def _enroll(
    path: Path, walks: list[tuple[Path, str, str]], method: Method, settings: Settings | None, work: Work | None
) -> list[Outcome[Enrolment]]:
    """Each walk is its own transaction, so an interrupted run keeps the ones before."""
    matcher, done = find_matcher(method), list[Outcome[Enrolment]]()

    def load(source: Path, share: Work) -> tuple[Sample, str]:
        walk = load_walk(source, settings, share)
        return sample_of(walk), walk.fingerprint

    with ExitStack() as stack:
        # A bad gallery is refused before any tracking, and a new one is made only once there is a walk to put in it.
        with blaming(path):
            gallery = stack.enter_context(Gallery(path, create=True)) if path.exists() else None
        loaded = stack.enter_context(closing(run_batch(load, [walk[0] for walk in walks], work or Work())))
        for outcome, (source, person, consent) in zip(loaded, walks, strict=True):
            if outcome.value is None:
                done.append(Outcome(source, error=outcome.error))
                continue
            gallery = gallery or stack.enter_context(Gallery(path, create=True))
            sample, fingerprint = outcome.value
            try:
                with blaming(source):
                    record = gallery.add(
                        person, consent, sample, matcher, source=source.resolve(), fingerprint=fingerprint
                    )
                done.append(Outcome(source, record))
            except AmbuloError as error:
                done.append(Outcome(source, error=error))
    return done


def _answers(
    matcher: Matcher,
    decide: Callable[[Signature], Decision],
    inputs: Inputs,
    settings: Settings | None,
    work: Work | None,
) -> Generator[Answer, None, None]:
    def answer(source: Path, share: Work) -> Answer:
        found = decide(matcher.describe(sample_of(load_walk(source, settings, share))))
        return Answer(source, found.decision, found.person, found.candidates, found.threshold, dict(found.traits))

    with closing(run_batch(answer, inputs, work or Work())) as outcomes:
        for outcome in outcomes:
            yield outcome.value or Answer(outcome.source, "unusable", reason=str(outcome.error))
