#!/usr/bin/env bash
exec /usr/bin/python3 -B install/install.py "$1" @install/parts.txt
