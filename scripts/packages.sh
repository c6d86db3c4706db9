# shellcheck shell=bash
# Installs missing Debian packages: for the whole system with root or sudo, otherwise under $TOOLS.

UNPACKED=$TOOLS/packages

has_apt() {
    command -v apt-get >/dev/null
}

use_unpacked() {
    local libraries
    libraries=$UNPACKED/usr/lib/$(uname -m)-linux-gnu
    export PATH=$PATH:$UNPACKED/usr/bin
    export C_INCLUDE_PATH=$UNPACKED/usr/include${C_INCLUDE_PATH:+:$C_INCLUDE_PATH}
    export LIBRARY_PATH=$libraries${LIBRARY_PATH:+:$LIBRARY_PATH}
    export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    export PKG_CONFIG_PATH=$libraries/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
    export PYTHONPATH=$UNPACKED/usr/lib/python3/dist-packages${PYTHONPATH:+:$PYTHONPATH}
}

# Serves for small tools and libraries. Compilers and Python work only where they are meant to be.
unpack_packages() {
    local cache=$TOOLS/apt package
    local apt=(apt-get -o "Dir::State::Lists=$cache/lists" -o "Dir::Cache=$cache" -o Debug::NoLocking=1)
    mkdir -p "$cache"/{lists,archives}/partial
    quietly "${apt[@]}" update
    quietly "${apt[@]}" install -y --no-install-recommends --download-only "$@"
    for package in "$cache"/archives/*.deb; do
        dpkg-deb --extract "$package" "$UNPACKED"
    done
    use_unpacked
}

install_packages() {
    has_apt || fail "please install what Debian calls: $*"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600)
    if ((EUID != 0)); then
        if ! sudo true 2>/dev/null; then
            unpack_packages "$@"
            return
        fi
        apt=(sudo "${apt[@]}")
    fi
    # One unreachable source must not stop the others from serving.
    quietly "${apt[@]}" update || true
    quietly "${apt[@]}" install -y --no-install-recommends "$@"
}

# need_by TEST THING[:PACKAGE]...: installs the package of each thing that fails the test.
need_by() {
    local item missing=()
    for item in "${@:2}"; do
        "$1" "${item%:*}" &>/dev/null || missing+=("${item#*:}")
    done
    ((${#missing[@]} > 0)) || return 0
    install_packages "${missing[@]}"
    for item in "${@:2}"; do
        "$1" "${item%:*}" &>/dev/null || fail "as root, please run: apt-get install ${missing[*]}"
    done
}

has_header() {
    ${CC:-cc} -E -include "$1" -x c /dev/null
}

# need COMMAND[:PACKAGE]...
need() {
    need_by hash "$@"
}

# need_header HEADER:PACKAGE...
need_header() {
    need_by has_header "$@"
}

need_compiler() {
    [[ -n ${CC:-} ]] || need cc:gcc
    need_header stdio.h:libc6-dev
}

has_sanitizer() {
    clang -fsanitize="$1" -x c - -o /dev/null <<<'int main(void) { return 0; }'
}

need_clang_sanitizers() {
    need clang
    need_by has_sanitizer address:libclang-rt-dev
}

[[ ! -d $UNPACKED ]] || use_unpacked
