#!/bin/sh
# Run by `meson dist`: joins the archive's own sources, which may differ from the work tree's.
set -eu

cd "$MESON_PROJECT_DIST_ROOT"
mkdir single
${CC_FOR_BUILD:-cc} -std=c11 packaging/bundle/join.c packaging/bundle/tree.c -o single/join
single/join sources.txt single/chimera.c single/chimera.h
rm single/join
