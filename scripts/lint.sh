#!/usr/bin/env bash
# Checks the format and style of all C, Python and shell, and reports every kind of fault at once.
source scripts/common.sh

need_compiler
need clang-format clang-tidy shellcheck pkg-config
need_header criterion/criterion.h:libcriterion-dev
configure "$BUILD" -Dtests=enabled
python_tools lint scripts/lint-requirements.txt

# A source that this build does not compile borrows the flags of its nearest neighbour.
tidy() {
    sources '*.c' | xargs -n 4 -P "$(getconf _NPROCESSORS_ONLN)" clang-tidy -p "$BUILD" --quiet 2>&1 |
        sed -E '/^[0-9]+ warnings? generated/d'
}

failed=()
check() {
    echo "$1"
    "${@:2}" || failed+=("$1")
}

check clang-format xargs clang-format --dry-run --Werror < <(sources '*.[ch]')
check shellcheck xargs shellcheck --external-sources dev .ci/run < <(sources '*.sh')
check 'ruff check' ruff check --quiet
check 'ruff format' ruff format --quiet --diff
for folder in $(sources '*.py' | xargs -n 1 dirname | sort -u); do
    check "mypy $folder" mypy --no-error-summary "$folder"
done
check clang-tidy tidy

((${#failed[@]} == 0)) || fail "lint failed: ${failed[*]}"
