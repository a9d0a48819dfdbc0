"""`ego-py`, run in the test's own process."""

from click.testing import CliRunner

from ego_py.cli import main


def invoke(*arguments):
    """An error that the command does not turn into a message fails the test, with its traceback."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
