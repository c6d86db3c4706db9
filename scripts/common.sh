# shellcheck shell=bash
# Shared by ./dev and the scripts of CI, which run from the root of the checkout.
set -euo pipefail

BUILD=${BUILD:-build}
TOOLS=${XDG_CACHE_HOME:-$HOME/.cache}/chimera

fail() {
    echo "error: $*" >&2
    exit 1
}

show() {
    echo "\$ $*"
    "$@"
}

# Prints the command's output only if it fails.
quietly() {
    local output
    echo "\$ $*"
    output=$("$@" 2>&1) && return
    echo "$output" >&2
    return 1
}

# The files that match the patterns, apart from build folders and Meson's downloads.
sources() {
    local pattern
    for pattern in "$@"; do
        find . \( -path './build*' -o -path ./.git -o -path ./subprojects \) -prune -o \
            -type f -name "$pattern" -print
    done | cut -c3- | sort
}

source scripts/packages.sh

# configure FOLDER [OPTION]...: sets up a Meson build, or changes the options of one.
configure() {
    need_compiler
    need meson ninja:ninja-build
    if [[ ! -f $1/build.ninja ]]; then
        quietly meson setup "$@"
    elif (($# > 1)); then
        quietly meson configure "$@"
    fi
}

# build TARGET...
build() {
    if [[ -t 1 ]]; then
        ninja -C "$BUILD" "$@"
    else
        quietly ninja -C "$BUILD" "$@"
    fi
}

# python_tools NAME REQUIREMENTS: puts a virtual environment with those packages on the path.
python_tools() {
    local venv=$TOOLS/$1
    if ! cmp -s "$2" "$venv/requirements.txt"; then
        python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
        python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
            fail "this command needs Python 3.11 or later"
        quietly python3 -m venv --clear "$venv"
        quietly "$venv/bin/pip" install -r "$2"
        cp "$2" "$venv/requirements.txt"
    fi
    PATH=$venv/bin:$PATH
}

python_headers() {
    python3 -c 'import sysconfig; print(sysconfig.get_path("include"))'
}
