#!/usr/bin/env bash
exec ./dev firmware
