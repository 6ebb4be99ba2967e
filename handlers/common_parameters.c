#include "handlers/common_parameters.h"

#include "processing/semantics/serving_phase.h"

#include "processing/analysis/timeline/curve.h"

const struct parameter_spec session_parameter = {
    .name = "session",
    .type = PARAMETER_TEXT,
    .meaning =
        "A session's id or name, a file's id, or several file ids separated by commas. HTTP requests must give it.",
    .group = "session",
    .default_note = "on the command line, all the paths together",
};

const struct parameter_spec version_parameter = {
    .name = "version",
    .type = PARAMETER_TEXT,
    .meaning = "The `version` from `timeline`. It makes the reply cacheable for good. Once the files, the markers or "
               "the program have changed and that version is gone, the answer is 409 `changed`.",
    .group = "session",
    .default_note = "the files as they are now",
};

const struct parameter_spec clocks_parameter = {
    .name = "clocks",
    .type = PARAMETER_CHOICE,
    .meaning = "Whether the hosts' clocks are aligned by their collectives, or left as the files have them.",
    .group = "session",
    .choices = CHOICES("aligned", "file"),
};

const struct parameter_spec step_marker_parameter = {
    .name = "step_marker",
    .type = PARAMETER_LIST,
    .meaning = "The events that begin a step: names or Python functions, separated by vertical bars, in which `*` "
               "stands for any text. `auto` names none.",
    .group = "session",
    .default_note = "`--step-marker`, then `ridgeline.ini`, then `auto`",
};

const struct parameter_spec input_marker_parameter = {
    .name = "input_marker",
    .type = PARAMETER_LIST,
    .meaning = "Further host events that count as input, written like `step_marker`.",
    .group = "session",
    .default_note = "`--input-marker`, then `ridgeline.ini`, then `auto`",
};

const struct parameter_spec power_zone_parameter = {
    .name = "power_zone",
    .type = PARAMETER_TEXT,
    .meaning = "The time zone of power logs that state none: `UTC`, or an offset such as `-07:00`.",
    .group = "session",
    .default_note = "that of `--power-zone`",
};

const struct parameter_spec host_parameter = {
    .name = "host",
    .type = PARAMETER_TEXT,
    .meaning = "Only this host, by its name in `timeline`. `rank3` is the host whose file states rank 3, and "
               "`rank0,4-7` are five hosts.",
    .group = "selection",
    .default_note = "all hosts",
};

const struct parameter_spec device_parameter = {
    .name = "device",
    .type = PARAMETER_TEXT,
    .meaning = "Only the devices with this name, as in `timeline`.",
    .group = "selection",
    .default_note = "all devices",
};

const struct parameter_spec start_parameter = {
    .name = "start_ns",
    .type = PARAMETER_TIME,
    .meaning = "The start of the window to analyse.",
    .group = "selection",
    .default_note = "the start of the session",
};

const struct parameter_spec end_parameter = {
    .name = "end_ns",
    .type = PARAMETER_TIME,
    .meaning = "The end of the window to analyse.",
    .group = "selection",
    .default_note = "the end of the session",
};

const struct parameter_spec hosts_parameter = {
    .name = "hosts",
    .type = PARAMETER_LIST,
    .meaning =
        "Only these hosts: their ids or numbers in `timeline`, separated by commas. `all` is every host. `first` is "
        "all of up to 16 hosts, and otherwise the first 8. Without this parameter, `timeline` folds each of more "
        "than 16 hosts into one row. With `auto`, it does so for any session that has summaries, so that nothing "
        "is loaded.",
    .group = "selection",
    .default_note = "all hosts",
};

const struct parameter_spec track_ids_parameter = {
    .name = "tracks",
    .type = PARAMETER_LIST,
    .meaning = "Only these tracks: their ids in `timeline`, separated by commas.",
    .group = "selection",
    .default_note = "all tracks",
};

const struct parameter_spec step_parameter = {
    .name = "step",
    .type = PARAMETER_TEXT,
    .meaning = "Only the work that this step launched, wherever it ran: an `id` or a `name` in `steps`.",
    .group = "selection",
    .default_note = "all work",
};

const struct parameter_spec phase_parameter = {
    .name = "phase",
    .type = PARAMETER_CHOICE,
    .meaning = "Only the work of a server's iterations of this phase, as `iterations` lists them.",
    .group = "selection",
    .choices = CHOICES("all", SERVING_PHASE_NAMES),
};

const struct parameter_spec sort_parameter = {
    .name = "sort",
    .type = PARAMETER_TEXT,
    .meaning = "The column to sort by, with `-` in front for descending order. Nulls come last.",
    .group = "table",
    .default_note = "the table's own order",
};

const struct parameter_spec filter_parameter = {
    .name = "q",
    .type = PARAMETER_TEXT,
    .meaning = "Keeps the rows that have this text, in any letter case, in a searched column.",
    .group = "table",
};

const struct parameter_spec limit_parameter = {
    .name = "limit",
    .type = PARAMETER_INTEGER,
    .meaning = "The most rows to return.",
    .group = "table",
    .most = UINT32_MAX,
    .fallback = 100,
    .default_note = "100, or every row in CSV",
};

const struct parameter_spec offset_parameter = {
    .name = "offset",
    .type = PARAMETER_INTEGER,
    .meaning = "How many rows to skip.",
    .group = "table",
    .most = UINT32_MAX,
};

const struct parameter_spec format_parameter = {
    .name = "format",
    .type = PARAMETER_CHOICE,
    .meaning = "`csv` returns only the rows, as a download. `text` returns them in the fewest characters, with tabs "
               "between the cells.",
    .group = "table",
    .choices = CHOICES("json", "csv", "text"),
};

const struct parameter_spec columns_parameter = {
    .name = "columns",
    .type = PARAMETER_LIST,
    .meaning = "The columns to return, in this order, separated by commas. `sort` and `q` still see all of them.",
    .group = "table",
    .default_note = "all columns",
};

const struct parameter_spec chip_parameter = {
    .name = "chip",
    .type = PARAMETER_TEXT,
    .meaning = "The chip whose datasheet gives the ceilings, by its `key` in `chips` of the view `ceilings`.",
    .group = "ceilings",
    .default_note = "the chip that the capture names",
};

const struct parameter_spec peak_parameter = {
    .name = "peak",
    .type = PARAMETER_LIST,
    .meaning = "Ceilings that replace all others, such as `bf16:900T,hbm:3.1T`. The keys are in `known_figures` of the "
               "view `ceilings`.",
    .group = "ceilings",
};

const struct parameter_spec roof_parameter = {
    .name = "roof",
    .type = PARAMETER_CHOICE,
    .meaning = "`measured` puts microbenchmark reports ahead of the capture and the datasheet as a source of ceilings.",
    .group = "ceilings",
    .choices = CHOICES("datasheet", "measured"),
};

const struct parameter_spec buckets_parameter = {
    .name = "buckets",
    .type = PARAMETER_INTEGER,
    .meaning = "The number of equal parts into which the window is cut.",
    .least = 1,
    .most = MAX_CURVE_BUCKETS,
    .fallback = 1000,
};
