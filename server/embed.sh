#!/bin/sh
# Usage: embed.sh FOLDER OUTPUT
# Bundles the pages in FOLDER with esbuild, and writes them to OUTPUT as the C definitions that assets.h declares.
# OUTPUT is left untouched if its content would not change, so that make does not rebuild the program.
set -eu
folder=$1 output=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

esbuild "$folder/app.js" "$folder/app.css" --outdir="$work" --bundle --format=esm --minify \
    --charset=utf8 '--external:*.svg' --log-level=warning
cp "$folder/index.html" "$folder/icon.svg" "$work"

# Prints standard input as the definition of a C array with the given name. A zero byte is appended.
print_array() {
    echo "static const unsigned char $1[] = {"
    od -An -v -tx1 | sed 's/ \(..\)/0x\1,/g'
    echo '0};'
}

# Prints the SHA-256 hash of the text of index.html's one inline script, in base64.
inline_script_hash() {
    sed -z 's|.*<script>||; s|</script>.*||' "$folder/index.html" | sha256sum | cut -c1-64 | tr a-f A-F |
        basenc --base16 --decode | base64
}

{
    echo '#include "server/assets.h"'
    table=''
    for file in app.css app.js icon.svg index.html; do
        name=$(echo "$file" | tr . _)
        print_array "$name" <"$work/$file"
        gzip -9 -n <"$work/$file" | print_array "${name}_gz"
        table="$table{\"$file\", $name, sizeof $name - 1, ${name}_gz, sizeof ${name}_gz - 1}, "
    done
    echo "const struct asset assets[] = {$table{0}};"
    echo "const char asset_script_hashes[] = \" 'sha256-$(inline_script_hash)'\";"
} >"$work/assets.c"

cmp -s "$work/assets.c" "$output" || mv "$work/assets.c" "$output"
