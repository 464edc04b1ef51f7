"""The commands that recognise people."""

import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ambulo.cli.options import Cluster, GetSettings, Inputs, Jobs, Manifest, with_settings, without_listings
from ambulo.cli.session import Session, session
from ambulo.core.wording import counted

if TYPE_CHECKING:
    from ambulo.pipeline.identity import Answer

GalleryFile = Annotated[Path, typer.Argument(metavar="GALLERY", help="The gallery: one SQLite file.", readable=False)]
PersonId = Annotated[str, typer.Option("--person", metavar="ID", help="The person's ID in the gallery.")]
_METHODS = "plda (the default), mpca-bayes, mpca-mlp, structural, kinematic, combined or averaged-views"
Method = Annotated[str | None, typer.Option(metavar="NAME", help=f"How walks are compared: {_METHODS}.")]
FalseMatchRate = Annotated[
    float, typer.Option(metavar="SHARE", help="The most searches by strangers that may end in a match.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print a line of JSON for each.")]

_RATE = 0.01  # the library's default, repeated because `--help` must not wait for NumPy
_CLEAR_EVIDENCE = 0.5  # a family of traits that moves the score by less is not worth naming


@with_settings
def enroll(
    gallery: GalleryFile,
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="INPUT...", help="One person's walks.", readable=False, callback=without_listings),
    ] = None,
    person: Annotated[str | None, typer.Option(metavar="ID", help="Whose walks these are.")] = None,
    consent: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The record of their consent. There is no enrolment without.")
    ] = None,
    manifest: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Enrol a manifest's people, leaving out its probes.")
    ] = None,
    method: Method = None,
    jobs: Jobs = None,
    *,
    get_settings: GetSettings,
) -> None:
    """Add walks to a gallery, with a record of consent."""
    with session(jobs) as run:
        from ambulo.pipeline import SettingError, identity

        settings = get_settings()
        if manifest and not inputs and person is None:
            outcomes = identity.enroll_manifest(
                gallery, manifest, consent=consent, method=method, settings=settings, work=run.work
            )
        elif manifest or not inputs or person is None:
            raise SettingError("give either INPUT... with --person ID, or --manifest FILE")
        elif consent is None:
            raise SettingError("nobody is enrolled without a record of their consent; give --consent TEXT")
        else:
            outcomes = identity.enroll(
                gallery, inputs, person=person, consent=consent, method=method, settings=settings, work=run.work
            )
        for outcome in outcomes:
            if outcome.error:
                run.fail(outcome.error)
            elif outcome.value:
                run.emit(f"{outcome.source}: enrolled for {outcome.value.person}")


@with_settings
def identify(
    gallery: GalleryFile,
    inputs: Inputs,
    as_json: AsJson = False,
    false_match_rate: FalseMatchRate = _RATE,
    candidates: Annotated[int, typer.Option(metavar="N", min=1, help="How many people to list.")] = 10,
    method: Method = None,
    jobs: Jobs = None,
    *,
    get_settings: GetSettings,
) -> None:
    """Say who each walker is, or that they are nobody in the gallery."""
    with session(jobs) as run:
        from ambulo.pipeline import identity

        answers = identity.identify(
            gallery,
            inputs,
            false_match_rate=false_match_rate,
            candidates=candidates,
            method=method,
            settings=get_settings(),
            work=run.work,
        )
        _print_answers(run, answers, as_json)


@with_settings
def verify(
    gallery: GalleryFile,
    inputs: Inputs,
    person: PersonId,
    as_json: AsJson = False,
    false_match_rate: FalseMatchRate = _RATE,
    method: Method = None,
    jobs: Jobs = None,
    *,
    get_settings: GetSettings,
) -> None:
    """Test the claim that each walker is one enrolled person."""
    with session(jobs) as run:
        from ambulo.pipeline import identity

        settings = get_settings()
        answers = identity.verify(
            gallery,
            inputs,
            person=person,
            false_match_rate=false_match_rate,
            method=method,
            settings=settings,
            work=run.work,
        )
        _print_answers(run, answers, as_json)


def people(gallery: GalleryFile, as_json: AsJson = False) -> None:
    """List who is enrolled, with their walks and their consent."""
    with session() as run:
        from ambulo.pipeline import identity

        everybody = identity.people(gallery)
        for each in everybody:
            if as_json:
                run.emit(json.dumps({"person": each.person, "walks": [walk._asdict() for walk in each.walks]}))
            else:
                consents = dict.fromkeys(f"{walk.consent} (enrolled {walk.enrolled[:10]})" for walk in each.walks)
                run.emit(f"{each.person}: {counted(len(each.walks), 'walk')}; consent: {'; '.join(consents)}")
        if not everybody:
            run.say("Nobody is enrolled.")


def forget(gallery: GalleryFile, person: PersonId) -> None:
    """Erase a person from a gallery, and list the inputs that their walks came from, which are not touched."""
    with session() as run:
        from ambulo.pipeline import identity

        erased = identity.forget(gallery, person=person)
        run.emit(f"Erased {erased.person} and {counted(len(erased.walks), 'walk')} from {gallery}.")
        run.emit("These were not touched. They, and any result folder made from them, can identify the person too:")
        for source in identity.sources_of(erased):
            run.emit(f"  {source}")


@with_settings
def evaluate(
    manifest: Manifest,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the figures, scores and report go.")],
    method: Method = None,
    protocol: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="gallery-probe, leave-one-out or k-fold.",
            show_default="gallery-probe if the manifest has roles, else leave-one-out",
        ),
    ] = None,
    folds: Annotated[int, typer.Option(metavar="K", help="The folds of k-fold.")] = 5,
    false_match_rate: FalseMatchRate = _RATE,
    jobs: Jobs = None,
    cluster: Cluster = None,
    *,
    get_settings: GetSettings,
) -> None:
    """Measure recognition on your own walks: rank-k, CMC, ROC, equal error rate and false matches."""
    with session(jobs, cluster) as run:
        from ambulo.pipeline import evaluation
        from ambulo.views.evaluation import percent

        result = evaluation.evaluate(
            manifest,
            out,
            method=method,
            protocol=protocol,
            folds=folds,
            false_match_rate=false_match_rate,
            settings=get_settings(),
            work=run.work,
        )
        for error in result.errors:
            run.fail(error)
        for condition, figures in result.evaluation.figures.items():
            rates = f"rank 1 {percent(figures['rank1'])}, equal error rate {percent(figures['eer'])}"
            strangers = figures["stranger_probes"]
            unranked = f" ({strangers} of people with no walk in the gallery, and so with no rank)" * (strangers > 0)
            run.emit(f"{condition}: {counted(figures['probes'], 'probe')}{unranked}, {rates}")
        run.emit(str(result.report))


def _print_answers(run: Session, answers: Iterable["Answer"], as_json: bool) -> None:
    for answer in answers:
        run.emit(json.dumps(answer.as_json()) if as_json else "\n".join(_sentences(answer)))
        if answer.reason:
            run.fail(answer.reason)


def _sentences(answer: "Answer") -> Iterator[str]:
    yield f"{answer.input}: {answer.decision}" + (f", {answer.person}" if answer.person else "")
    if (threshold := answer.threshold) is None:
        return
    yield "  scores: " + ", ".join(f"{person} {score:.1f}" for person, score in answer.candidates)
    if math.isfinite(threshold.score):
        basis = "measured on this gallery" if threshold.basis == "measured" else "modelled, not measured"
        rate = f"{100 * threshold.false_match_rate:g}%"
        yield f"  a match needs {threshold.score:.1f}, for {rate} false matches ({basis})"
    else:
        yield "  the gallery has too few people for this method to tell a match from a stranger"
    for label, sign in (("agree", 1), ("disagree", -1)):
        clear = {family: value for family, value in answer.traits.items() if sign * value >= _CLEAR_EVIDENCE}
        if clear:
            listed = ", ".join(f"{family} {value:+.1f}" for family, value in clear.items())
            yield f"  traits that {label} with {answer.candidates[0].person}: {listed}"
