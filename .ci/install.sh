#!/usr/bin/env bash
# Each way of depending on chimera builds the example outside the checkout and classifies a window.
# The archive and the subproject hold the last commit, not the work tree.
source scripts/common.sh

need git cmake make pkg-config nm:binutils
configure "$BUILD"
root=$PWD
build=$(cd "$BUILD" && pwd)
gesture=wrist_flexion
window=$root/graphs/waveformer/examples/$gesture.csv
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r test/consumer examples/classify.c "$work"
cd "$work"
mv classify.c consumer

expect_gesture() {
    local answer
    answer=$("$@" "$window")
    [[ ${answer//$window/} == *$gesture* ]] || fail "$1 answered: $answer"
    echo "$1 answers $gesture"
}

with_pkg_config() {
    local -x PKG_CONFIG_PATH=$1/lib/pkgconfig LD_LIBRARY_PATH=$1/lib
    # shellcheck disable=SC2046
    cc consumer/classify.c $(pkg-config --cflags --libs chimera) -o "$2"
    expect_gesture "./$2" "$(pkg-config --variable=graphdir chimera)/waveformer.chm"
}

with_cmake() {
    quietly cmake -S consumer -B "$2" -DCMAKE_PREFIX_PATH="$1"
    quietly cmake --build "$2"
    expect_gesture "$2/classify" "$2/waveformer.chm"
}

defined_symbols() {
    nm --defined-only --extern-only --format=just-symbols "$@" | sort
}

echo "--- meson install, moved to another place"
quietly meson install -C "$build" --destdir "$work/staged"
moved=$(dirname "$(find "$work/staged" -type d -name bin)")
expect_gesture "$moved/bin/chimera" run waveformer
with_cmake "$moved" cmake-static

echo "--- the archive of meson dist, as a shared library"
quietly meson dist -C "$build" --no-tests --allow-dirty --formats gztar
mkdir archive
tar -xf "$build"/meson-dist/chimera-*.tar.gz -C archive --strip-components 1
quietly meson setup archive/build archive -Dtests=disabled -Ddefault_library=shared \
    -Doptimization=1 --prefix "$work/prefix" --libdir lib
quietly meson install -C archive/build
with_pkg_config "$work/prefix" shared
with_cmake "$work/prefix" cmake-shared
diff <(defined_symbols prefix/lib/libchimera.a | grep '^chimera_') \
    <(defined_symbols -D prefix/lib/libchimera.so) || fail "libchimera.so must export just the API"
rm prefix/lib/libchimera.so*
with_pkg_config "$work/prefix" static

echo "--- a Meson subproject"
mkdir consumer/subprojects
printf '[wrap-git]\nurl = file://%s\nrevision = HEAD\ndepth = 1\n' "$root" \
    >consumer/subprojects/chimera.wrap
quietly meson setup subproject consumer -Doptimization=1
quietly ninja -C subproject
expect_gesture subproject/classify subproject/subprojects/chimera/graphs/waveformer.chm
