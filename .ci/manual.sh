#!/usr/bin/env bash
# Runs the manual's `sh` blocks, compiles its `c` blocks and follows its links.
source scripts/common.sh

configure "$BUILD"
build all
root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mapfile -t pages < <(sources '*.md')

# extract LANGUAGE PAGE: writes each block to a file of its own, and prints the files' names.
extract() {
    awk -v open="\`\`\`$1" -v stem="$work/blocks/${2//\//-}" -v suffix="$1" '
        $0 == "```" { file = "" }
        file { print > file }
        $0 == open { file = stem "-" NR "." suffix; print file }' "$2"
}

# What the commands may assume: a checkout that is built, and the reader's own model and samples.
mkdir "$work/blocks" "$work/checkout"
ln -s "$root"/{examples,graphs,include,lib,ops,ports} "$work/checkout"
ln -s "$(cd "$BUILD" && pwd)" "$work/checkout/build"
printf '#!/bin/sh\necho "./dev $* is a step of its own"\n' >"$work/checkout/dev"
chmod +x "$work/checkout/dev"
cp test/fuzz/corpus/onnx/convolutions.onnx "$work/checkout/model.onnx"
cp test/manual/samples.npy "$work/checkout"

run_block() (
    cd "$work/checkout"
    PATH=$PWD/build:$PATH quietly bash -e "$1"
)

# A block with no #include is a function's body, among the names that the manual takes as given.
compile_block() {
    local source=$1
    grep -q '^#include' "$1" || source=test/manual/fragment.c
    quietly cc -std=c11 -Werror=implicit-function-declaration -Werror=incompatible-pointer-types \
        -Werror=int-conversion -fsyntax-only -Iinclude -I"$work/checkout/generated" \
        -I"$work/checkout/kws/src" "-DFRAGMENT=\"$1\"" "$source"
}

# Those of a page's headings, as GitHub spells them.
anchors() {
    sed -En '/^\x60{3}/,/^\x60{3}$/d; s/^#+ //p' "$1" | tr -cd '[:alnum:]_ \n-' | tr '[:upper:] ' '[:lower:]-'
}

follow_links() {
    local link file
    while read -r link; do
        file=$1
        [[ $link == '#'* ]] || file=$(dirname "$1")/${link%%#*}
        [[ -e $file ]] || fail "$1 links to $link, which does not exist"
        [[ $link != *'#'* ]] || grep -qxF -- "${link#*#}" <<<"$(anchors "$file")" ||
            fail "$1 links to $link, but there is no such heading"
    done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$1" || true)
}

for page in "${pages[@]}"; do
    for block in $(extract sh "$page"); do run_block "$block"; done
    for block in $(extract c "$page"); do compile_block "$block"; done
    follow_links "$page"
done
