"""`write_types.py PROGRAM FOLDER` writes the package's static types, from the program's catalog of views and tables.

pip's build runs it, so the types always match the program beside them.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

COLUMN_TYPES = {"integer": "int", "number": "float", "text": "str", "list": "list[Any]", "object": "dict[str, Any]"}
# Anything may be given as text, as on the command line. A text that is a name or an id may also be a number or a list.
PARAMETER_TYPES = {"integer": "int | str", "number": "float | str", "time": "float | str", "percentage": "float | str"}
ANY_TEXT = "str | int | PathLike[str] | Iterable[object]"

Json = dict[str, Any]


def row_class(table: Json) -> str:
    """Uses the call syntax, because a column may be named like a keyword."""
    name = table["name"].title().replace("_", "")
    fields = "".join(f'    "{each["name"]}": {COLUMN_TYPES[each["type"]]} | None,\n' for each in table["columns"])
    return f'{name} = TypedDict("{name}", {{\n{fields}}})\n'


def rows_module(api: Json) -> str:
    return "\n".join(
        [
            '"""A TypedDict for the rows of each table of the API. An unknown value is None."""\n',
            "from typing import Any, TypedDict\n",
            *map(row_class, api["tables"]),
        ]
    )


def parameter_type(parameter: Json) -> str:
    if "choices" in parameter:
        return f"Literal{parameter['choices']}"
    return PARAMETER_TYPES.get(parameter["type"], ANY_TEXT)


def view_methods(view: Json) -> str:
    def method(result: str, format_keyword: str | None) -> str:
        keywords = [
            f"{each['name']}: {parameter_type(each)}" + ("" if each["required"] else " | None = None")
            for each in view["parameters"]
            if each["name"] != "format"
        ]
        listed = ", ".join(filter(None, [*keywords, format_keyword]))
        return f"    def {view['name']}(self{listed and ', *, '}{listed}) -> {result}: ...\n"

    is_table = any(place["path"] == "rows[]" for place in view["tables"])
    result = "str" if view["reply"] != "json" else "pandas.DataFrame" if is_table else "dict[str, Any]"
    formats: list[str] = next((each["choices"] for each in view["parameters"] if each["name"] == "format"), [])
    if not formats:
        return method(result, None)
    as_json = method(result, "format: Literal['json'] | None = None")
    as_text = method("str", f"format: Literal{[each for each in formats if each != 'json']}")
    return f"    @overload\n{as_json}    @overload\n{as_text}"


def views_stub(api: Json) -> str:
    imports = (
        "from collections.abc import Iterable\nfrom os import PathLike\nfrom typing import Any, Literal, overload\n"
    )
    # Session defines sql() itself.
    methods = "".join(view_methods(view) for view in api["views"] if view["name"] != "sql")
    return f"{imports}\nimport pandas\n\nclass Views:\n{methods}"


if __name__ == "__main__":
    catalog = json.loads(subprocess.run([sys.argv[1], "query", "api"], stdout=subprocess.PIPE, check=True).stdout)
    Path(sys.argv[2], "rows.py").write_text(rows_module(catalog))
    Path(sys.argv[2], "_views.pyi").write_text(views_stub(catalog))
