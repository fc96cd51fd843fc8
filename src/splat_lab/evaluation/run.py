"""`evaluate`: every task of a file under each condition, resumed where it was left."""

import contextlib
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from episode_core.config import Config
from episode_core.errors import BadInput
from episode_core.result import FORMAT
from splat_lab.evaluation import rows
from splat_lab.evaluation.crew import Crew
from splat_lab.evaluation.folder import REPLAYED, Folder, is_run
from splat_lab.evaluation.jobs import Check, Greeting, Play, Played, Row
from splat_lab.evaluation.ledger import Ledger
from splat_lab.evaluation.processes import Lost
from splat_lab.evaluation.record import Record
from splat_lab.evaluation.report import write_report
from splat_lab.evaluation.summary import Summary, Tally
from splat_lab.tasks.file import wrong_line

_CHECKED_CAPTURES = 16  # up to this many are prepared beforehand, to check starts and goals
_RENDERED_BACKDROPS = 16
_FRAMES = 4000  # in the whole report
_SERVER_REQUESTS = 8


def evaluate(
    task_file: str | Path,
    config: Config,
    out: str | Path,
    *,
    policies: Sequence[str] = (),
    prompts: Sequence[str] = (),
    workers: int | None = None,
    ray_address: str | None = None,
    retry_faults: bool = False,
    progress: bool = True,
) -> list[Summary]:
    """One summary for each condition: each of `policies` with each of `prompts`, or `config`'s."""
    task_file, out = Path(task_file).expanduser(), Path(out).expanduser()
    conditions = _conditions(config, policies, prompts)
    with contextlib.ExitStack() as stack:
        ledger = stack.enter_context(contextlib.closing(Ledger(task_file)))

        def open_record() -> Record:
            folder = stack.enter_context(contextlib.closing(Folder(out)))
            record = Record(folder, ledger, list(conditions.values()))
            record.resume(retry_faults)
            return record

        # A new folder is made only once every line has passed.
        run = _Run(ledger, tuple(conditions.values()), progress)
        run.record = open_record() if is_run(out) else None
        with run.crew(workers, ray_address) as crew:
            run.check(crew, task_file)
            run.play(crew, record := run.record or open_record())
        return _conclude(record, list(conditions), task_file.name)


def _conditions(
    config: Config, policies: Sequence[str], prompts: Sequence[str]
) -> dict[str, Config]:
    threads = config.camera.threads or 1
    config = config.replace(detector_threads=config.seeker.detector_threads or threads)
    named = len(set(prompts)) > 1
    return {
        f"{policy}, {prompt}" if named or policy == "vlm" or prompt != "state" else policy: (
            config.replace(policy=policy, prompt=prompt, threads=threads)
        )
        for policy in policies or [config.policy.policy]
        for prompt in prompts or [config.policy.prompt]
    }


class _Run:
    def __init__(self, ledger: Ledger, conditions: tuple[Config, ...], progress: bool) -> None:
        self._ledger, self._conditions, self._progress = ledger, conditions, progress
        self._total = ledger.tasks * len(conditions)
        self._described: list[Row] = []
        self.record: Record | None = None

    def crew(self, workers: int | None, ray_address: str | None) -> Crew:
        """Even a finished run needs one worker, to tell whether the model is still the same."""
        config = self._conditions[0]
        return Crew(
            workers,
            ray_address,
            jobs=max(1, self._total - self._ledger.finished()),
            at_least=_SERVER_REQUESTS if config.policy.server else 1,
            threads=config.camera.threads or 1,
            gpu=config.camera.backend in ("gpu", "gsplat"),
            greeting=Greeting(self._conditions),
            on_greeting=self._meet,
        )

    def check(self, crew: Crew, task_file: Path) -> None:
        """Refuses the first line whose start or goal does not fit its capture."""
        ledger, config = self._ledger, self._conditions[0]
        captures = range(1, ledger.captures + 1) if ledger.captures <= _CHECKED_CAPTURES else ()
        groups = ((Check(line, config) for line in ledger.pending(c, 0)) for c in captures)
        checked = tqdm(crew.run(groups), "checking", ledger.tasks, False, disable=self._quiet())
        wrong = ((job.line.number, why) for job, why in checked if isinstance(why, str))
        if first := min(wrong, default=None):
            raise wrong_line(task_file, *first)

    def play(self, crew: Crew, record: Record) -> None:
        self.record = record
        record.tidy()
        groups = (self._jobs(record, capture) for capture in range(1, self._ledger.captures + 1))
        with tqdm(
            total=self._total,
            initial=self._ledger.finished(),
            unit="episode",
            smoothing=0,
            mininterval=10 if self._quiet() else 0.1,
            disable=not self._progress,
        ) as bar:
            for job, reply in crew.run(groups):
                played = Played(why_not=reply.why) if isinstance(reply, Lost) else reply
                if played.row:
                    record.folder.keep_pictures(job, played)
                described = self._described[job.condition]
                row = played.row or rows.unplayed(
                    job.line.entry, job.config, described, played.why_not
                )
                record.add(job.line, job.condition, row)
                bar.update()
        record.tidy()

    def _quiet(self) -> bool:
        return not (self._progress and sys.stderr.isatty())

    def _jobs(self, record: Record, capture: int) -> Iterator[Play]:
        frames = _FRAMES // min(self._total, REPLAYED)
        for condition, config in enumerate(self._conditions):
            for line in self._ledger.pending(capture, condition):
                kept = frames if record.folder.has_room_for_replay(line.number) else 0
                yield Play(line, condition, config, kept, capture <= _RENDERED_BACKDROPS)

    def _meet(self, described: list[Row]) -> None:
        self._described = self._described or described
        for condition, (first, row) in enumerate(zip(self._described, described, strict=True)):
            if differs := rows.difference(rows.maker(first), rows.maker(row)):
                raise BadInput(f"the workers differ ({differs}): install the same on every node")
            if self.record:
                self.record.check_maker(condition, row)


def _conclude(record: Record, names: list[str], title: str) -> list[Summary]:
    tallies = [Tally(name) for name in names]
    for condition, row in record.read():
        tallies[condition].add(row)
    summaries = [tally.summary() for tally in tallies]
    with record.folder.replacing("summary.json") as file:
        file.write(json.dumps({"format": FORMAT, "conditions": summaries}, indent=1).encode())
    write_report(record, summaries, title)
    return summaries
