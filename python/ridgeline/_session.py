"""A profile that is loaded once, by a server of its own, and then answers any number of questions."""

import http.client
import inspect
import json
import os
import urllib.parse
import warnings
import weakref
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from ridgeline._program import Error, Paths, option_words, parameter_texts, path_words, program
from ridgeline._server import Server
from ridgeline._tables import Json, chosen_columns, data_frame, event_batches, import_optional
from ridgeline._views import Views

if TYPE_CHECKING:
    import pandas
    import pyarrow

PYTHON_TYPES = {"integer": int, "number": float, "time": float, "list": str | Sequence[object]}


def open(path: Paths, *, options: Iterable[object] = (), **params: object) -> "Session":
    """Loads a profile, a folder above one, or a list of these, as one session.

        with ridgeline.open("logs/run1") as session:
            session.ops(group="category")
            session.sql("SELECT name, count(*) FROM events GROUP BY name")

    `options` are words for the command line, such as ["--memory-limit", "8G"]. `params` go with every request whose
    view takes them, such as session="name", step_marker="train_step" or host="rank0".
    """
    return Session(path, options=options, **params)


class Session(Views):
    """Each view of the API is a method, which takes the view's parameters as keywords. A view whose reply is a table
    returns a DataFrame, and any other returns a dict. dir() lists the views, and help(session.ops) describes one."""

    def __init__(self, path: Paths, *, options: Iterable[object] = (), **params: object) -> None:
        paths = path_words(path)
        self._views: dict[str, Json] = {}
        self._params = parameter_texts(params)
        self._server = Server(
            [program(), "--port=0", "--request-timeout=0", *option_words(options), "--", "serve", *paths], True
        )
        self._stop = weakref.finalize(self, _stop_server, self._server, os.getpid())
        try:
            self._api = json.loads(self._fetch("api", {}))
            self._views = {view["name"]: view for view in self._api["views"]}
            self._tables = {table["name"]: table for table in self._api["tables"]}
            known = {parameter["name"] for view in self._views.values() for parameter in view["parameters"]}
            if unknown := sorted(set(self._params) - known):
                raise Error(f"no view has the parameter {unknown[0]}", 2)
            if "session" not in self._params:
                self._params["session"] = self._find_session(paths)
            self.query("sql", query="SELECT 1")  # This loads the files, so that a bad one is reported here.
        except BaseException:
            self.close()
            raise

    def _find_session(self, paths: Sequence[str]) -> str:
        """Returns the key of one session that holds all the captures, as `ridgeline query` reads them."""
        catalog = json.loads(self._fetch("sessions", {}))
        sessions = catalog["sessions"]
        lost = [each for session in sessions for each in session["missing"]]
        skips = [each for each in catalog["skipped"] if each["path"] in paths or not sessions] + lost
        notes = [f"skipped {each['path']}: {each['reason']}" for each in skips[:8]]
        if not sessions:
            raise Error("\n".join([f"no profile was found in {', '.join(paths)}", *notes]), 1)
        if len(sessions) > len(paths):
            notes.append(f"{len(sessions)} captures are read as one session. To read one, pass session=NAME")
        if notes:
            warnings.warn("\n".join(notes), stacklevel=4)
        if len(sessions) == 1:
            return str(sessions[0]["id"])
        # A dump lists all its files under one host, for which the first one stands.
        hosts = [{file["host"]: file["id"] for file in reversed(session["files"])} for session in sessions]
        return ",".join(file_id for files in hosts for file_id in reversed(files.values()))

    def _fetch(self, view: str, params: dict[str, str]) -> bytes:
        if not self._stop.alive:
            raise Error("the session is closed", 2)
        address = urllib.parse.urlsplit(self._server.url)
        # Closing the connection, as an interrupt does, makes the server stop the work.
        connection = http.client.HTTPConnection(address.netloc)
        try:
            target = f"{address.path}api/v1/{urllib.parse.quote(view, safe='')}?{urllib.parse.urlencode(params)}"
            connection.request("GET", target, headers={"Authorization": f"Bearer {self._server.token}"})
            reply = connection.getresponse()
            body = reply.read()
        except (OSError, http.client.HTTPException) as error:
            raise Error(f"the session's server does not answer: {error}", 1) from error
        finally:
            connection.close()
        if reply.status != http.HTTPStatus.OK:
            is_wrong_usage = reply.status == http.HTTPStatus.BAD_REQUEST or view not in self._views
            raise Error(json.loads(body)["error"]["message"], 2 if is_wrong_usage else 1)
        return body

    def _body(self, view: str, params: dict[str, object]) -> bytes:
        """An unknown view or parameter is left for the server to explain."""
        declared = {each["name"]: each for each in self._views.get(view, {}).get("parameters", [])}
        given = {key: value for key, value in self._params.items() if key in declared}
        if "limit" in declared:
            given["limit"] = str(declared["limit"]["max"])
        return self._fetch(view, given | parameter_texts(params))

    def query(self, view: str, /, **params: object) -> Any:
        """A view's whole reply, as ridgeline.query() gives it: a dict, or a str for text and CSV."""
        body = self._body(view, params)
        is_json = self._views[view]["reply"] == "json" and params.get("format") in (None, "json")
        return json.loads(body) if is_json else body.decode()

    def sql(self, query: str, **params: object) -> "pandas.DataFrame":
        """Runs one SELECT. schema() lists the tables and their columns."""
        reply = self.query("sql", query=query, **params | {"format": None})
        return data_frame(reply, reply["columns"], chosen_columns(params))

    def schema(self) -> "pandas.DataFrame":
        """Every column that sql() can read, with its table, type, unit and meaning."""
        rows = [
            {"table": table["name"]} | column for table in self._api["sql"]["tables"] for column in table["columns"]
        ]
        frame: pandas.DataFrame = import_optional("pandas").DataFrame(rows).drop(columns="is_event")
        return frame

    def to_arrow(
        self, columns: Sequence[str] | None = None, where: str | None = None, **params: object
    ) -> "pyarrow.RecordBatchReader":
        """The events as a stream of Arrow batches, which DuckDB and Polars can read. Only one batch is in memory.

        `columns` are those of the table `events`, and `host`, `rank`, `process` and `track_name`; all by default.
        `where` is a condition in SQL on those columns. `params` are parameters of the selection, such as step="3".
        """
        tables = {table["name"]: table["columns"] for table in self._api["sql"]["tables"]}
        return event_batches(lambda query: self._body("sql", params | {"query": query}), tables, columns, where)

    def to_parquet(
        self,
        path: str | os.PathLike[str],
        columns: Sequence[str] | None = None,
        where: str | None = None,
        **params: object,
    ) -> None:
        """Writes the events of to_arrow() to a Parquet file. A failure leaves no part of a file under that name."""
        batches, draft = self.to_arrow(columns, where, **params), f"{os.fspath(path)}.{os.getpid()}.part"
        try:
            with import_optional("pyarrow.parquet").ParquetWriter(draft, batches.schema, compression="zstd") as writer:
                for batch in batches:
                    writer.write_batch(batch)
            os.replace(draft, path)
        finally:
            if os.path.exists(draft):
                os.remove(draft)

    def _row_tables(self, view: str) -> list[Json]:
        return [self._tables[place["name"]] for place in self._views[view]["tables"] if place["path"] == "rows[]"]

    def _call(self, view: str, params: dict[str, object]) -> Any:
        reply, tables = self.query(view, **params), self._row_tables(view)
        if not tables or isinstance(reply, str):
            return reply
        if reply.get("unavailable"):
            warnings.warn(f"{view}: {reply['unavailable']}", stacklevel=3)
        # Parameters may choose another of the view's tables, which its rows then show.
        keys = set(reply["rows"][0] if reply.get("rows") else chosen_columns(params))
        fitting = (table for table in tables if keys <= {column["name"] for column in table["columns"]})
        return data_frame(reply, next(fitting, tables[0])["columns"], chosen_columns(params))

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_") or name not in self._views:
            raise AttributeError(f"a session has no view or attribute {name!r}")

        def view(**params: object) -> Any:
            return self._call(name, params)

        parameters = [each for each in self._views[name]["parameters"] if each["group"] != "session"]
        tables = self._row_tables(name)
        lines = [f"{self._views[name]['summary']}.", "", "Parameters:", *map(_describe, parameters)]
        lines += ["", "Columns:", *map(_describe, tables[0]["columns"])] if tables else []
        view.__name__ = view.__qualname__ = name
        view.__doc__ = "\n".join(lines)
        view.__dict__["__signature__"] = inspect.Signature(
            [_keyword(each) for each in parameters], return_annotation="pandas.DataFrame" if tables else Any
        )
        return view

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self._views})

    def close(self) -> None:
        """Ends the server and frees its memory. That also happens when the session is collected, or Python ends."""
        self._stop()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _stop_server(server: Server, owner_pid: int) -> None:
    # A forked worker has a copy of the session, and must not end the server when it exits.
    if os.getpid() == owner_pid:
        server.stop()


def _describe(entry: Json) -> str:
    choices = " or ".join(map(repr, entry.get("choices", [])))
    return f"    {entry['name']} ({choices or entry.get('unit') or entry['type']}): {entry['meaning']}"


def _keyword(parameter: Json) -> inspect.Parameter:
    return inspect.Parameter(
        parameter["name"],
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if parameter["required"] else None,
        annotation=PYTHON_TYPES.get(parameter["type"], str),
    )
