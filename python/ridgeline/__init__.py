"""Ridgeline from Python: show() puts the viewer in a notebook, and query() gives a view's data."""

from ridgeline._program import Error, program

__all__ = ["Error", "Viewer", "program", "query", "show"]

# The `ridgeline` command imports this file. Importing the modules below, or typing, would double its start-up time.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ridgeline._notebook import Viewer, show
    from ridgeline._query import query
else:
    _MODULES = {"Viewer": "_notebook", "show": "_notebook", "query": "_query"}

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'ridgeline' has no attribute {name!r}")
        return getattr(__import__(f"ridgeline.{_MODULES[name]}", fromlist=[name]), name)

    def __dir__() -> list[str]:
        return __all__
