#!/usr/bin/env bash
exec ./dev fuzz --runs 5000
