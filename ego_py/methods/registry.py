"""From the arguments `method` and `options` to a method that can do the task."""

from collections.abc import Mapping
from typing import Any

from ego_py.messages import require_known
from ego_py.methods.base import Method, Task
from ego_py.methods.options import with_options


def _built_in() -> dict[str, Method]:
    # Imported here, because both packages import this one.
    from ego_py.methods.auto import Auto
    from ego_py.methods.classic import RECIPES

    return {"auto": Auto(), **RECIPES}


def _lack(method: Method, task: Task) -> str | None:
    if task.outputs and task.outputs.learned and not method.can_learn:
        return "the goal 'learn'"
    return "fidelities" if task.fidelities and not method.uses_fidelities else method.lacks(task)


def method_names(task: Task | None = None) -> list[str]:
    """List the names that `method=` takes. With a task, it lists only those that can do it."""
    return [name for name, method in _built_in().items() if task is None or _lack(method, task) is None]


def configure_method(method: str | Method, options: Mapping[str, Any] | None = None) -> Method:
    """The named or given method with its options set, whatever the task."""
    if isinstance(method, Method):
        return with_options(method, options, type(method).__name__)
    if not isinstance(method, str):
        raise ValueError(f"method must be a name or an instance of a Method class, got {method!r:.80}")
    built_in = _built_in()
    require_known([method], built_in, "there is no method")
    return with_options(built_in[method], options, method)


def make_method(method: str | Method, options: Mapping[str, Any] | None, task: Task) -> Method:
    """Make a method from its name and options. It is refused if it cannot do the task."""
    configured = configure_method(method, options)
    if lack := _lack(configured, task):
        name = method if isinstance(method, str) else type(method).__name__
        raise ValueError(f"method {name!r} cannot handle {lack}. These can: {', '.join(method_names(task))}")
    from ego_py.methods.classic import Recipe

    if isinstance(configured, Recipe):
        configured.check(task)
    return configured
