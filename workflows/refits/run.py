"""One refit: deciding what is new, fitting it, and entering each result as it comes."""

import logging
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath
from typing import Any

from sportsbayes.data_io import DataError, check_writable
from sportsbayes.data_io.errors import listed
from sportsbayes.models.progress import progress_bar
from sportsbayes.models.spec import Spec

from ..executors import run_jobs
from ..files.ownership import require_ours
from ..notices import held_notices
from ..results import FIT, RECORD, REPORT, ROUNDS, SEASON_GAINS, expected_bytes
from .catalogue import Catalogue, Part
from .code import code_digest
from .digests import digest
from .events import Event, find_events
from .inputs import Listing
from .job import Job, Outcome, run_job
from .ledger import Entry, Ledger
from .overview import overview

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Method:
    """How events of one kind are fitted and reported, and which `tables` that usually writes."""

    spec: Spec
    tables: tuple[str, ...]
    sampling: dict[str, Any]
    reporting: dict[str, Any]

    def fingerprint(self, event: Event) -> str:
        return digest(event.digest, *self._model, self.sampling, self.reporting)

    @cached_property
    def _model(self) -> list[str]:
        return list(filter(None, [self.spec.to_json(), code_digest(self.spec)]))


@dataclass
class RefitRun:
    """`plan` makes an entry for everything found, and `fit_pending` settles the new ones."""

    catalogue: Catalogue
    ledger: Ledger
    methods: dict[str, Method]
    seed: int | None
    force: bool
    report: bool
    pending: list[Event] = field(default_factory=list)

    def plan(self, listing: Listing, say: Callable[[str], None]) -> None:
        parts = self._survey(listing)
        events = sorted(find_events(parts, self.catalogue), key=lambda e: (e.sources, e.name))
        self.catalogue.remember()
        self.ledger.understood = overview(events)
        for line in self.ledger.understood:
            say(line)
        for message in listing.failed.values():
            _log.warning("Failed: %s", message)
        if listing.ignored:
            reasons = (f"{name} ({why})" for name, why in listing.ignored.items())
            _log.warning("Ignored %s.", listed(reasons))
        if not events and not listing.failed:
            raise DataError(
                f"{self.catalogue.folder} holds no putts, rounds, matches or totals. Give a folder "
                "with CSV, Excel, Parquet or JSON files, or ShotLink exports."
            )
        if any(ROUNDS in self.methods[event.kind].tables for event in events):
            require_ours(self.ledger.out, [SEASON_GAINS])
        for event in events:
            self.ledger.enter(self._entry(event, listing.failed))
            if self.ledger.entries[event.folder].status == "pending":
                self.pending.append(event)
        for earlier in self.ledger.earlier.values():
            if earlier.folder not in self.ledger.entries:
                self.ledger.enter(_held(earlier, listing.failed) or _without_source(earlier))
        for status, files in (("failed", listing.failed), ("ignored", listing.ignored)):
            for name, message in files.items():
                self.ledger.other_files.append(Entry(name, status, sources=[name], message=message))

    def _survey(self, listing: Listing) -> list[Part]:
        """The parts of the files that can be read. The rest join `listing`'s ignored or failed."""
        parts = []
        for name in listing.wanted:
            contents = self.catalogue.contents(name)
            parts += contents.parts
            if contents.side:
                listing.ignored[name] = contents.side
            elif contents.error:
                listing.failed[name] = contents.error
        return parts

    def _entry(self, event: Event, failed: dict[str, str]) -> Entry:
        earlier = self.ledger.earlier.get(event.folder)
        if earlier and (held := _held(earlier, failed)):
            return held
        entry = Entry(event.name, "pending", kind=event.kind, sources=list(event.sources))
        if earlier:
            entry = replace(earlier, status="pending", action="kept", sources=entry.sources)
            same = earlier.fingerprint == self.methods[event.kind].fingerprint(event)
            same &= not self.report or (self.ledger.out / event.folder / REPORT).exists()
            if same and self.seed in (None, earlier.seed) and not (self.force or event.error):
                return replace(entry, status=earlier.status, action="skipped")
        if reason := self._why_not_fitted(event):
            _log.warning("%s: %s.", event.name, reason)
            return replace(entry, status=earlier.status if earlier else "ignored", message=reason)
        return _failed(entry, event.error) if event.error else entry

    def _why_not_fitted(self, event: Event) -> str:
        part, chosen = event.parts[0], self.catalogue.labels
        own = {"season": part.season, "competition": part.name if part.kind == "matches" else ""}
        for column, label in chosen.items():
            if own[column] not in ("", label):
                return f"not the {column} asked for"
        unplayed = part.kind == "matches" and not part.results and not event.error
        return "no match has a result yet" if unplayed else ""

    def fit_pending(self, jobs: int | None, scheduler: str | None, progress: bool | None) -> None:
        if not self.pending:
            return
        self.ledger.write_manifest()
        started: list[Event] = []
        outcomes = run_jobs(
            run_job, self._jobs(started), jobs=jobs, scheduler=scheduler, if_killed=Outcome.failure
        )
        try:
            with progress_bar("Fitting", len(self.pending), progress) as advance:
                for position, outcome in outcomes:
                    self._settle(started[position], outcome)
                    del outcome
                    advance(1)
        except ConnectionError as error:
            left = sum(entry.status == "pending" for entry in self.ledger.entries.values())
            raise ConnectionError(
                f"{error} Finished fits are kept, and the next run does the {left:,} still to fit."
            ) from error

    def _jobs(self, started: list[Event]) -> Iterator[Job]:
        """A job for each pending event, read only when its turn comes, and noted in `started`."""
        for event in self.pending:
            method = self.methods[event.kind]
            names = [FIT, RECORD, *method.tables, *([REPORT] if self.report else [])]
            try:
                self.ledger.require_room(event.folder, names)
                with held_notices() as notices:
                    table = event.table(self.catalogue)
            except DataError as error:
                self._settle(event, Outcome.failure(error))
                continue
            size = method.sampling.get("draws"), method.sampling["chains"]
            check_writable(self.ledger.out, expected_bytes(method.spec, table, *size))
            seed = int(method.fingerprint(event)[:8], 16) if self.seed is None else self.seed
            sampling = method.sampling | {"seed": seed}
            started.append(event)
            notices = event.notices(self.catalogue) + notices
            yield Job(
                event.name, table, method.spec, sampling, method.reporting, notices, self.report
            )

    def _settle(self, event: Event, outcome: Outcome) -> None:
        entry = self.ledger.entries[event.folder]
        for notice in outcome.notices:
            _log.warning("%s: %s", event.name, notice)
        if outcome.error:
            sys.stderr.write(outcome.trace)
            entry = _failed(entry, outcome.error)
        else:
            fingerprint = self.methods[event.kind].fingerprint(event)
            fitted = replace(entry, action="fitted", fingerprint=fingerprint, **outcome.figures)
            try:
                entry = self.ledger.store(fitted, outcome.files)
            except DataError as error:
                entry = _failed(entry, str(error))
        self.ledger.enter(entry)
        self.ledger.write_manifest()


def _failed(entry: Entry, error: str) -> Entry:
    _log.warning("Failed: %s: %s", entry.name, error)
    kept = " Its earlier fit is kept." if entry.folder else ""
    return replace(entry, status="failed", message=error + kept)


def _held(earlier: Entry, failed: dict[str, str]) -> Entry | None:
    """An earlier fit that must stand: without a file that now fails, a new one would know less."""
    for source in earlier.sources:
        if any(PurePath(source).is_relative_to(name) for name in failed):
            return replace(earlier, action="kept", message=f"kept until {source} can be read")
    return None


def _without_source(earlier: Entry) -> Entry:
    message = "no longer among the input, so kept but left out of the season's table"
    _log.warning("%s: %s.", earlier.name, message)
    return replace(earlier, status="no source", action="kept", message=message)
