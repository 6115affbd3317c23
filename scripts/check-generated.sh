#!/bin/sh
# Fails unless the committed code is what protos/ generates.
set -eu
cd "$(dirname "$0")/.."
fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
scripts/generate.sh "$fresh"
diff -r -x __init__.py -x __pycache__ "$fresh/botyard/v1" sdk/botyard/v1 || {
    echo "The generated code is stale: run make generate." >&2
    exit 1
}
