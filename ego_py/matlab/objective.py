"""An .m file as the objective of `ego_py.minimize`."""

import atexit
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ego_py.arrays import as_count
from ego_py.matlab import wire
from ego_py.matlab.engines import Engine, EngineError, open_engine
from ego_py.matlab.handles import fingerprint_of_file
from ego_py.matlab.outcomes import read_outcomes
from ego_py.study import Evaluation

# By process, since a worker gets a new copy of its objective for every evaluation and must not start MATLAB
# each time. An engine is taken out while it works, so threads never share one.
_idle: dict[tuple[int, Path, str | None], list[Engine]] = {}


class MFunction:
    """A MATLAB function to pass as `fun`. It runs in MATLAB (matlabengine) or in Octave (oct2py).

    It gets a row of numbers, or named variables as ``bayesopt`` passes them. It returns the objectives and
    then the constraints, or ``surrogateopt``'s struct, whose other fields are kept as extras. An error is a
    failed evaluation, and so is a crash of the interpreter, which is then started again.

    Parameters
    ----------
    path
        The .m file. Its folder is put on the search path.
    engine
        "matlab" or "octave"; by default as `open_engine` chooses.
    nargout
        2 for a function that returns its constraints as a second output, 3 with ``bayesopt``'s user data too.
        A function with several outputs or with ``varargout`` needs this; 1 says to use only the first.
    jac
        True if the second output holds the gradients, as for ``fmincon``: a column for each output.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        engine: str | None = None,
        nargout: int | None = None,
        jac: bool = False,
    ) -> None:
        self.path = Path(path).expanduser().resolve()
        if self.path.suffix != ".m" or not self.path.is_file():
            raise FileNotFoundError(f"there is no .m file {self.path}")
        namesake = Path(self.path.name)
        if namesake.exists() and not namesake.samefile(self.path):
            raise ValueError(f"MATLAB would run {namesake.resolve()} in place of {self.path}: rename one")
        self.jac, nargout = jac, 2 if jac else nargout
        self.engine = engine
        self.nargout = None if nargout is None else as_count(nargout, "nargout", least=1, most=3)
        # Started now, so that a missing MATLAB is an error and not a run of failed evaluations. One left from
        # earlier might run an older version of the file.
        self.close()
        self._engines.append(self._start())

    def __call__(self, x: Any) -> Evaluation:
        try:
            engine = self._engines.pop()
        except IndexError:
            engine = self._start()
        # As one row of numbers, since the two engines convert text and nested structs differently.
        request = wire.encode([self.path.stem, _point(x), self.nargout or 1])
        try:
            reply = engine.call("egopy.internal.evaluate_encoded", request)
        except BaseException:
            _close(engine)
            raise
        self._engines.append(engine)
        call = wire.decode(reply)
        gradients = call["outputs"].pop() if self.jac and "outputs" in call else None
        evaluation = read_outcomes(call, 1)[0].evaluation()
        return replace(evaluation, jac=gradients.T if isinstance(gradients, np.ndarray) else gradients)

    def fingerprint(self) -> dict[str, str]:
        """A hash of each function that the file runs, by which a journal notices an edit."""
        return fingerprint_of_file(self.path)

    def close(self) -> None:
        """End the interpreter. Otherwise it ends with Python."""
        while self._engines:
            _close(self._engines.pop())

    def __enter__(self) -> "MFunction":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _engines(self) -> list[Engine]:
        return _idle.setdefault((os.getpid(), self.path, self.engine), [])

    def _start(self) -> Engine:
        engine = open_engine(self.engine)
        try:
            engine.add_path(self.path.parent, Path(__file__).parent)
            # A script, a syntax error or a name that MATLAB cannot call shows here, before any evaluation.
            offered = engine.call("nargout", self.path.stem).item()
            if 0 <= offered < (self.nargout or 1):
                raise EngineError(f"it has {offered:g} outputs, but {self.nargout or 1} are needed")
            if offered != 1 and self.nargout is None:
                has = "has" if offered > 1 else "may have"
                raise EngineError(
                    f"it {has} a second output: pass nargout=2 if that holds constraints, else 1"
                )
        except EngineError as error:
            _close(engine)
            raise ValueError(f"{self.path} cannot be the objective: {error}") from None
        return engine


def _point(x: Any) -> Any:
    """In the form that ``points.m`` reads."""
    if not isinstance(x, Mapping):
        return np.atleast_2d(x)
    return {name: {"labels": [v], "index": 1} if isinstance(v, str) else v for name, v in x.items()}


def _close(engine: Engine) -> None:
    # One that has crashed may object to being closed.
    with suppress(Exception):
        engine.close()


@atexit.register
def _close_all() -> None:
    for (owner, *_), engines in _idle.items():
        while engines and owner == os.getpid():
            _close(engines.pop())
