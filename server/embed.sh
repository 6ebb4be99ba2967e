#!/bin/sh
# Usage: embed.sh FOLDER OUTPUT
# Writes the files under FOLDER as the C definitions of assets.h, with the scripts packed into app.js and the styles into
# styles/all.css. OUTPUT keeps its time if it would not change.
set -eu
folder=$1 output=$2
export LC_ALL=C

list_files() {
    (cd "$folder" && find . -type f ! -name '.*' ! -name '*~' ! -name '*.js' ! -name '*.css' | sed 's|^\./||' | sort)
    printf '%s\n' app.js styles/all.css
}

contents() {
    case $1 in
    *.js | *.css) awk -v folder="$folder" -v entry="$1" -f "$(dirname "$0")/pack.awk" ;;
    *) cat "$folder/$1" ;;
    esac
}

# Prints standard input as a C array of this name, with a zero after it.
array() {
    echo "static const unsigned char $1[] = {"
    od -An -v -tx1 | sed 's/ \(..\)/0x\1,/g'
    echo '0};'
}

# Prints the text of the Nth <script> element that has no attributes, or fails.
inline_script() {
    [ -f "$folder/index.html" ] && awk -v wanted="$1" '
        { page = page $0 "\n" }
        END {
            if (split(page, parts, "<script>") <= wanted) exit 1
            printf "%s", substr(parts[wanted + 1], 1, index(parts[wanted + 1], "</script>") - 1)
        }' "$folder/index.html"
}

sha256_base64() {
    for byte in $(sha256sum | cut -c1-64 | sed 's/../0x& /g'); do
        printf '%b' "\\0$(printf %o "$byte")"
    done | base64
}

{
    echo '#include "server/assets.h"'
    list_files | {
        number=0 table=''
        while read -r file; do
            number=$((number + 1))
            contents "$file" >"$output.part"
            array "file_$number" <"$output.part"
            gzip -9 -n <"$output.part" | array "gzip_$number"
            table="$table{\"$file\", file_$number, sizeof file_$number - 1, gzip_$number, sizeof gzip_$number - 1}, "
        done
        echo "const struct asset assets[] = {$table{0}};"
    }
    number=1 hashes=''
    while inline_script $number >/dev/null; do
        hashes="$hashes 'sha256-$(inline_script $number | sha256_base64)'"
        number=$((number + 1))
    done
    echo "const char asset_script_hashes[] = \"$hashes\";"
} >"$output.new"

rm "$output.part"
if cmp -s "$output.new" "$output"; then rm "$output.new"; else mv "$output.new" "$output"; fi
