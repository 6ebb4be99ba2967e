# Usage: awk -v folder=FOLDER -v entry=FILE -f pack.awk
# Prints a script or a style sheet and all that it imports as one file, without comments or indentation. One file
# compresses a quarter better than its parts, and takes one round trip.
#
# It reads lines, not JavaScript. It relies on Prettier's layout and on the syntax that eslint.config.js rules out.
# A module becomes a function that runs on first use and returns its exports, so imports cannot form a cycle.

function fail(message) {
    print "pack.awk: " message >"/dev/stderr"
    exit 1
}

# Queues the file that `from` names by the quoted relative path in `text`, and gives its path from the folder.
function need(from, text,    path) {
    match(text, /'[^']+'/)
    path = from
    sub(/[^\/]*$/, "", path)
    path = path substr(text, RSTART + 1, RLENGTH - 2)
    while (sub(/[^\/.]+\/\.\.\//, "", path)) continue
    sub(/\.\//, "", path)
    if (!(path in queued)) queued[queue[++count] = path] = 1
    return path
}

# Sets `line` to the next line of the file that has anything but comments in it, or gives 0.
function next_line(file,    rest, at, in_comment, status) {
    line = ""
    while ((status = (getline rest <(folder "/" file))) > 0) {
        while ((at = index(rest, in_comment ? "*/" : opener))) {
            if (!in_comment) line = line substr(rest, 1, at - 1)
            rest = substr(rest, at + 2)
            in_comment = !in_comment
        }
        if (in_comment) continue
        line = line rest
        sub(/^ +/, "", line)
        if (line != "" && line !~ /^\/\//) return 1
        line = ""
    }
    if (status < 0) fail("cannot read " folder "/" file)
    return 0
}

function print_style(file) {
    while (next_line(file)) {
        if (line ~ /^@import /) need(file, line)
        else print line
    }
}

function print_module(file,    exports, statement, names, before, call) {
    print "$modules['" file "'] = () => {"
    while (next_line(file)) {
        if (line ~ /^import \{/) {
            for (statement = line; statement !~ /;$/ && next_line(file);) statement = statement line
            names = substr(statement, 8, index(statement, "}") - 7)
            gsub(/ as /, ":", names)
            gsub(/ /, "", names)
            line = "const" names "=$use('" need(file, statement) "');"
        } else if (sub(/^export /, "", line)) {
            if (!match(line, /^(async function|function|class|const) [A-Za-z0-9_]+/)) fail(file ": export " line)
            names = substr(line, 1, RLENGTH)
            sub(/.* /, "", names)
            exports = exports names ","
        }
        while (match(line, /import\('[^']+'\)/)) {
            before = substr(line, 1, RSTART - 1)
            call = substr(line, RSTART, RLENGTH)
            line = substr(line, RSTART + RLENGTH)
            line = before "$later('" need(file, call) "')" line
        }
        print line
    }
    print "return {" exports "};};"
}

BEGIN {
    is_style = entry ~ /\.css$/
    opener = is_style ? "/*" : "/**"
    queued[queue[count = 1] = entry] = 1
    if (!is_style) {
        print "const $modules = {}, $exports = {};"
        print "const $use = (path) => ($exports[path] ??= $modules[path]()), $later = async (path) => $use(path);"
    }
    for (done = 1; done <= count; done++) {
        if (is_style) print_style(queue[done])
        else print_module(queue[done])
    }
    if (!is_style) print "$use('" entry "');"
}
