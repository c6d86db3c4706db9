#!/usr/bin/env bash
# Checks that dependencies run one way, in a build of the chimera program.
# Usage: scripts/structure.sh BUILD
set -euo pipefail

# Prints "user definer" for each symbol that one object file takes from another.
calls() {
    find "$1/lib" -name '*.a' -print0 | xargs -0 nm -A -P -g | awk '
        { sub(/.*[[\/]/, "", $1); sub(/\.o\]?:$/, "", $1) }
        $3 == "U" { used[$1 " " $2]; next }
        { definer[$2] = $1 }
        END {
            for (use in used) {
                split(use, part, " ")
                if (part[2] in definer) print part[1], definer[part[2]]
            }
        }'
}

status=0
if ! calls "$1" | sort -u | tsort >/dev/null; then
    echo 'The files above call each other in a circle.' >&2
    status=1
fi
if grep -rnE '#include "(lib/runtime/|ops/kernels/|ops/.*(driver|kernels|variants))' lib/compiler |
    grep -vE '"lib/runtime/(blob|tools)\.h"'; then
    echo 'The compiler may include only the specifications of ops, blob.h and tools.h.' >&2
    status=1
fi
exit $status
