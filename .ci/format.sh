#!/usr/bin/env bash
# Each constant that an op's header marks as "Format" is halved and doubled, and a test must notice.
source scripts/common.sh

configure "$BUILD" -Dtests=enabled
build test/test_compatibility
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Prints "header name value" for each constant in an enum under such a comment.
constants() {
    awk '/^\/\* Format:/ { marked = 1 }
         /^}/ { marked = 0 }
         marked && $2 == "=" && $3 ~ /^[0-9]+,?$/ { print FILENAME, $1, $3 + 0 }' ops/*/*.h
}

# passes_with HEADER NAME VALUE: the driver's object takes the place of its namesake in the library.
passes_with() {
    rm -rf "$work/ops"
    cp --parents "$1" "${1%.h}.c" "$work"
    sed -i -E "s/\b$2 = [0-9]+/$2 = $3/" "$work/$1"
    cc -I"$work" -I. -Iinclude -c "$work/${1%.h}.c" -o "$work/driver.o" 2>/dev/null || return 1
    # shellcheck disable=SC2046
    cc "$work/driver.o" "$BUILD"/test/test_compatibility.p/*.o "$BUILD"/test/libsupport.a \
        "$BUILD"/lib/libchimera{-io,-compiler,}.a $(pkg-config --libs criterion) -lm -pthread \
        -o "$work/test" || fail "the test does not link"
    "$work/test" --filter 'released/ops_ask_for_exactly_*' &>/dev/null
}

count=0
while read -r header name value; do
    ((count++)) || passes_with "$header" "$name" "$value" || fail "the test fails with no change"
    for changed in $((value / 2)) $((value * 2)); do
        ! passes_with "$header" "$name" "$changed" || fail "no test notices $name = $changed"
    done
done < <(constants)
((count > 0)) || fail "no constants were found"
echo "Changing any of $count constants fails a test"
