#!/usr/bin/env bash
# The commands of the README, on a release build by gcc with warnings as errors.
source scripts/common.sh

need gcc
CC=gcc configure "$BUILD" -Dwerror=true
./dev test --verbose
./dev demo
