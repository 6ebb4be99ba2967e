# shellcheck shell=bash
# Helpers that the other scripts source. Sourcing this file does not change the working directory.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
cores=$(getconf _NPROCESSORS_ONLN)
fuzzing_flags=("-fsanitize=address,undefined,fuzzer-no-link" -fno-sanitize-recover=all)

say() {
    printf '== %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

# Installs the given Debian packages if they are missing. On a system without apt, it only prints their names.
install_packages() {
    if ! has dpkg-query || ! has apt-get; then
        say "Without apt, nothing is installed. This needs your system's packages for: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        has sudo || die "ask an administrator to install: ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() {
    install_packages gcc libc6-dev make pkg-config esbuild libbrotli-dev libinih-dev libisal-dev libjansson-dev \
        libmicrohttpd-dev libprotobuf-c-dev libsqlite3-dev libxxhash-dev libzstd-dev protobuf-c-compiler
    # Debian's flavours of libcurl exclude each other, and any of them will do.
    pkg-config --exists libcurl 2>/dev/null || install_packages libcurl4-gnutls-dev
}

install_clang() {
    install_packages clang llvm
    # The sanitizers' runtime is a package of its own, named for clang's version, except on older systems.
    local runtime
    runtime=libclang-rt-$(clang -dumpversion | cut -d. -f1)-dev
    if has apt-cache && apt-cache show "$runtime" &>/dev/null; then
        install_packages "$runtime"
    fi
}

install_python_tools() {
    cmp -s "$root/requirements-dev.txt" "$venv/requirements.txt" && return
    python3 -c 'import ensurepip, venv' 2>/dev/null || install_packages python3 python3-venv
    say "Installing the Python tools in .venv"
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$root/requirements-dev.txt"
    cp "$root/requirements-dev.txt" "$venv/requirements.txt"
}

install_browser() {
    # The tests take half the time in Chromium's headless shell, which builds no window for each tab.
    if has apt-cache && apt-cache show chromium-headless-shell &>/dev/null; then
        install_packages chromium-headless-shell
    fi
    has chromium || has chromium-browser || has google-chrome && return
    if grep -qx 'ID=ubuntu' /etc/os-release 2>/dev/null; then
        # Ubuntu has Chromium only as a snap, which containers cannot run.
        "$venv/bin/playwright" install --with-deps chromium
    else
        install_packages chromium fonts-dejavu-core
    fi
}

install_test_tools() {
    install_packages graphviz check zstd nginx openssl
    install_python_tools
    install_browser
    "$root/scripts/install-storage-servers" minio || say "SKIPPED: MinIO, which could not be installed"
}

install_linters() {
    install_packages check clang-format clang-tidy shellcheck
    install_python_tools
    has npm || install_packages nodejs npm
    cmp -s "$root/package-lock.json" "$root/node_modules/.installed-lock.json" && return
    (cd "$root" && npm ci --no-audit --no-fund --loglevel error)
    cp "$root/package-lock.json" "$root/node_modules/.installed-lock.json"
}

install_packaging_tools() {
    install_packages ccache check g++ git python3
}

# Prints a checksum of the inputs from which the committed configure and Makefile.in are generated.
autotools_checksum() {
    (
        cd "$root" || exit
        sed -n 's/^include //p' Makefile.am | xargs cat configure.ac Makefile.am | sha256sum | cut -d' ' -f1
    )
}

autotools_are_current() {
    [[ $("$root/scripts/list-sources") == "$(cat "$root/build-aux/sources.am")" ]] &&
        [[ -f $root/configure && $(autotools_checksum) == "$(cat "$root/build-aux/inputs.sha256" 2>/dev/null)" ]]
}

update_autotools() {
    autotools_are_current && return
    install_packages autoconf automake
    say "Regenerating configure and Makefile.in; commit them with the change that caused this"
    "$root/scripts/list-sources" >"$root/build-aux/sources.am"
    (cd "$root" && autoreconf --install >&2)
    autotools_checksum >"$root/build-aux/inputs.sha256"
}

# configure_in FOLDER [ARGUMENT...] configures a build there, afresh if the arguments or the packages have changed.
configure_in() {
    local folder=$1 wanted
    shift
    update_autotools
    [[ ! -f $root/config.status ]] || die "the checkout itself is configured: run 'make distclean' in it first"
    wanted="$root $* $(pkg-config --modversion check 2>/dev/null || true)"
    [[ -f $folder/Makefile && $(cat "$folder/configured" 2>/dev/null) == "$wanted" ]] && return
    mkdir -p "$folder"
    [[ ! -f $folder/Makefile ]] || make -s -C "$folder" clean >/dev/null 2>&1 || true
    (cd "$folder" && "$root/configure" --quiet --disable-maintainer-mode "$@" >&2)
    echo "$wanted" >"$folder/configured"
}

# configure_sanitized FOLDER FLAG... Sanitizer reports need only line numbers, which compile faster than full -g.
configure_sanitized() {
    local folder=$1
    shift
    configure_in "$folder" --enable-werror CC=clang "CFLAGS=-O1 -gline-tables-only -fno-omit-frame-pointer $*"
}

# One build serves the tests under ASan and short runs of the fuzzers. It counts coverage, but does not trace
# comparisons, which would slow the tests.
configure_address() {
    configure_sanitized "$root/build/address" "${fuzzing_flags[@]}" -fno-sanitize-coverage=trace-cmp
}

# make_in FOLDER [TARGET...] runs make, after waiting for any other script that is building in that folder.
make_in() (
    local folder=$1
    shift
    exec {lock}<"$folder"
    flock "$lock"
    [[ ! $root/configure -nt $folder/config.status ]] || (cd "$folder" && ./config.status --quiet --recheck >&2)
    [[ ! $root/Makefile.in -nt $folder/Makefile && ! $folder/config.status -nt $folder/Makefile ]] ||
        (cd "$folder" && ./config.status --quiet >&2)
    make --silent --no-print-directory -j "$cores" -C "$folder" V=1 "$@" >&2
)
