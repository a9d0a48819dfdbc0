"""Running a `Command` for a study, and adopting runs that went on while the driver was down."""

import itertools
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ego_py.evaluation import supervisor
from ego_py.evaluation.command import Command
from ego_py.evaluation.process_tree import is_running
from ego_py.evaluation.run_folders import RunFolders, has_helpers, read_json
from ego_py.evaluation.solver_input import SolverInput
from ego_py.messages import listed, say
from ego_py.study.optimizer import Optimizer
from ego_py.study.outcomes import Evaluation

_POLL_SECONDS = 0.1
_STOP_SECONDS = 5.0


class CommandRuns:
    """Called with a run's id and point, from any thread, or as a pickled copy on a cluster."""

    def __init__(
        self, command: Command, optimizer: Optimizer, timeout: float | None, same_model: bool
    ) -> None:
        self.inputs = SolverInput(command, optimizer.space, optimizer.fidelities)
        self.folders = RunFolders(command, optimizer.outputs, optimizer.study)
        # Once a run has succeeded, the study opens after an edit only if the user vouches for it.
        self._any_model = same_model or optimizer.has_succeeded
        self._timeout = timeout or command.timeout
        self._files = command.fingerprint(with_data=False)
        self._has_doubted = False
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return {
            key: value for key, value in vars(self).items() if key not in ("_lock", "_running", "_stopped")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._running: set[Any] = set()

    def __call__(self, run_id: int, point: Any, *, adopt: bool = True) -> Evaluation:
        self._check_not_edited()
        values = self.inputs.values(point)
        try:
            steps, texts = self.inputs.steps(values), self.inputs.filled_files(values)
        except ValueError as error:
            return Evaluation(failure=str(error))
        for folder in self.folders.attempts(run_id):
            try:
                folder.mkdir(parents=True)
            except FileExistsError:
                if adopt and self._adopt(folder, run_id, values):
                    break
            else:
                self.inputs.write(values, texts, folder)
                job = {
                    "study": self.folders.study,
                    "run": run_id,
                    "model": self.folders.model,
                    "inputs": values,
                }
                job |= {"steps": steps, "timeout": self._timeout, "results": self.folders.result_files}
                supervisor.write_json(folder / supervisor.JOB, job)
                self._launch(folder)
                break
        evaluation = self.folders.evaluation(folder, self.folders.findings(folder))
        if evaluation.failure is None:
            self._point_out_doubt(folder)
            self.folders.prune(folder)
        return evaluation

    def is_paid(self, run_id: int, point: Any) -> bool:
        """Whether the run has ended in its folder, or is still going there."""
        return any(
            self._is_ours(folder, run_id, self.inputs.values(point))
            and (_supervisor_in(folder) is not None or (folder / supervisor.ENDED).exists())
            for folder in itertools.takewhile(Path.exists, self.folders.attempts(run_id))
        )

    def point_out_running(self) -> None:
        """A run may outlive a killed driver, and then be cancelled by a change of the study."""
        for run_id, folder in self.folders.all_runs():
            is_open = not (folder / supervisor.ENDED).exists() and self.folders.job_in(folder, run_id)
            if is_open and (process := _supervisor_in(folder)) is not None:
                say(
                    f"Run {run_id} is still going in {folder}. Resume the study when it has ended to store "
                    f"its result, or end process {process.pid} to give it up."
                )

    def stop(self) -> None:
        """End every running program with its children, and start no more.

        Each supervisor sees to its own, so that a second Ctrl-C here cannot leave any running.
        """
        with self._lock:
            self._stopped.set()
            running = list(self._running)
        deadline, interruption = time.monotonic() + _STOP_SECONDS, None
        while time.monotonic() < deadline:
            try:
                if not (running := list(filter(is_running, running))):
                    break
                _terminate(running)
                time.sleep(_POLL_SECONDS / 5)
            except (KeyboardInterrupt, SystemExit) as error:
                interruption = error
        if interruption is not None:
            raise interruption

    def _launch(self, folder: Path) -> None:
        import psutil

        libraries = str(Path(psutil.__file__).parents[1])
        with (
            (folder / supervisor.STDOUT).open("wb") as out,
            (folder / supervisor.STDERR).open("wb") as err,
            self._lock,
        ):
            self._check_not_stopped()
            child = subprocess.Popen(
                [_python(), "-I", "-S", supervisor.__file__, libraries],
                cwd=folder,
                env=os.environ | self.folders.command.env,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                # Out of reach of the terminal's Ctrl-C and hang-up, which would look like failures.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            self._running.add(process := psutil.Process(child.pid))
        (waiting := threading.Thread(target=child.wait, daemon=True)).start()
        with self._watching(process, folder):
            # A supervisor outlasts its run while it keeps the time limit for helpers that were left running.
            while waiting.is_alive() and not has_helpers(folder):
                waiting.join(_POLL_SECONDS)
        if not (folder / supervisor.ENDED).exists():
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(child.pid, signal.SIGKILL)
            # If a shutdown has ended the supervisor, its signal is on the way to the driver too.
            self._stopped.wait(supervisor.AFTER_SIGNAL)
            self._check_not_stopped()

    def _adopt(self, folder: Path, run_id: int, values: dict[str, Any]) -> bool:
        """Whether this folder holds the same run of the same study, ended. One still going is awaited."""
        if not self.folders.job_in(folder, run_id):
            return False
        is_ours = self._is_ours(folder, run_id, values)
        if (process := _supervisor_in(folder)) is not None:
            with self._lock:
                self._running.add(process)
            if not is_ours or self._stopped.is_set():
                _terminate([process])
            with self._watching(process, folder):
                while is_running(process) and not has_helpers(folder):
                    time.sleep(_POLL_SECONDS)
        return is_ours and bool(read_json(folder / supervisor.ENDED))

    def _is_ours(self, folder: Path, run_id: int, values: dict[str, Any]) -> bool:
        job = self.folders.job_in(folder, run_id)
        return job.get("inputs") == values and (self._any_model or self.folders.is_same_model(job))

    @contextmanager
    def _watching(self, process: Any, folder: Path) -> Iterator[None]:
        ended = threading.Event()
        threading.Thread(target=_announce_waiting, args=(folder, ended), daemon=True).start()
        try:
            yield
        except BaseException:
            self.stop()
            raise
        finally:
            ended.set()
            with self._lock:
                self._running.discard(process)

    def _point_out_doubt(self, folder: Path) -> None:
        """Only the user knows whether the words are about the result, or about some inner iteration."""
        if not self._has_doubted and (words := self.folders.command.reader.doubt(folder)):
            self._has_doubted = True
            say(
                f"The run in {folder} counts as ok, but its log says {words!r}. If that is a failure, add "
                f"failed_if = {words!r} and resume: the finished runs are then read again, at no cost."
            )

    def _check_not_edited(self) -> None:
        """Templates are read once, but each run takes its scripts and copied files as they are then."""
        now = self.folders.command.fingerprint(with_data=False)
        if edited := [part for part, digest in self._files.items() if now.get(part) != digest]:
            raise ValueError(
                f"{listed(edited)} changed while the study was running, so no more runs were started. Undo "
                "that and resume or, if results are unaffected, resume with same_model=True (--same-model)"
            )

    def _check_not_stopped(self) -> None:
        if self._stopped.is_set():
            raise InterruptedError("the study was stopped")


def _terminate(supervisors: list[Any]) -> None:
    import psutil

    for process in supervisors:
        with suppress(psutil.Error):
            process.terminate()


def _announce_waiting(folder: Path, ended: threading.Event) -> None:
    while not ended.wait(5 * _POLL_SECONDS):
        if names := read_json(folder / supervisor.WAITING).get("for"):
            say(f"The program in {folder} has ended. Waiting for what it started: {listed(names, most=5)}.")
            return


def _supervisor_in(folder: Path) -> Any:
    """The process that is running there now, if any."""
    import psutil

    with suppress(psutil.Error, KeyError, OSError):
        process = psutil.Process(read_json(folder / supervisor.STARTED)["pid"])
        # After a restart, or on another machine, that number is some other process.
        if is_running(process) and folder.samefile(process.cwd()) and "-S" in process.cmdline():
            return process
    return None


def _python() -> str:
    """The interpreter of this installation. Inside MATLAB, `sys.executable` is MATLAB."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    for prefix in (sys.base_prefix, sys.prefix):
        for name in (f"bin/python{version}", "bin/python3", "python.exe"):
            if (path := Path(prefix, name)).is_file():
                return str(path)
    raise OSError(
        f"a Command needs a Python interpreter to watch over its runs, and {sys.base_prefix} has none"
    )
