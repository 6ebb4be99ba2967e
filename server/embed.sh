#!/bin/sh
# Usage: embed.sh FOLDER OUTPUT
# Bundles the pages in FOLDER with esbuild, and writes them to OUTPUT as the C definitions that assets.h declares.
# OUTPUT is left untouched if its content would not change, so that make does not rebuild the program.
set -eu
folder=$1 output=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

bundle() {
    esbuild "$@" --bundle --format=esm --minify --charset=utf8 --log-level=warning
}

# The server sends app.js, the pages that are fetched later, and a chunk with what those two share. The last two have a
# hash in their names, so that a tab that is older than the server never mixes the scripts of two versions.
served=$work/served
bundle "$folder/app.js" "$folder/app.css" --outdir="$served" --splitting '--external:*.svg'
sed "s/chunk\.js/$(basename "$served"/chunk-*.js)/" "$folder/index.html" >"$served/index.html"
cp "$folder/icon.svg" "$served"
# A report is one file, so its scripts are not split.
bundle "$folder/app.js" "$folder/report.js" "$folder/report/report.css" --outdir="$work" --entry-names='[name]' \
    --loader:.svg=dataurl

# Prints standard input as the definition of a C array with the given name. A zero byte is appended.
print_array() {
    echo "static const unsigned char $1[] = {"
    od -An -v -tx1 | sed 's/ \(..\)/0x\1,/g'
    echo '0};'
}

# Prints the SHA-256 hash of standard input as a source for a content security policy.
hash_source() {
    echo "'sha256-$(sha256sum | cut -c1-64 | tr a-f A-F | basenc --base16 --decode | base64)'"
}

inline_script() {
    sed -z 's|.*<script>||; s|</script>.*||' "$folder/index.html"
}

# The report's own script is put in a function, so that its names do not meet those of app.js.
report_script() {
    printf 'await (async () => {\n%s\n})();\n' "$(cat "$work/report.js")"
    cat "$work/app.js"
}

# Prints a report's HTML up to the end of its script. Its policy allows its own script and styles, and no network.
report_head() {
    cat <<HTML
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; \
script-src $(report_script | hash_source); \
style-src $(cat "$served/app.css" "$work/report.css" | hash_source); \
img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Ridgeline</title>
<link rel="icon" href="data:image/svg+xml;base64,$(base64 -w0 "$folder/icon.svg")">
HTML
    printf '<style>'
    cat "$served/app.css" "$work/report.css"
    printf '</style>\n</head>\n'
    sed -n '/<body>/,/<noscript>/p' "$folder/index.html" | sed '$d'
    echo '<noscript>This report needs JavaScript. Download the file, and open it in a browser.</noscript>'
    printf '<script type="module">'
    report_script
}

{
    echo '#include "server/assets.h"'
    table=''
    for path in "$served"/*; do
        file=$(basename "$path")
        name=$(echo "$file" | tr .- __)
        print_array "$name" <"$path"
        gzip -9 -n <"$path" | print_array "${name}_gz"
        table="$table{\"$file\", $name, sizeof $name - 1, ${name}_gz, sizeof ${name}_gz - 1}, "
    done
    echo "const struct asset assets[] = {$table{0}};"
    echo "const char asset_script_hashes[] = \" $(inline_script | hash_source)\";"
    report_head | print_array report_head
    echo 'const char *const asset_report_head = (const char *)report_head;'
} >"$work/assets.c"

cmp -s "$work/assets.c" "$output" || mv "$work/assets.c" "$output"
