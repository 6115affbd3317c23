#!/bin/sh
# Writes the Python code for protos/ into a folder (sdk/ by default).
# The generator is old on purpose: generated code refuses any runtime older than its generator.
set -eu
cd "$(dirname "$0")/.."
out=${1:-sdk}
generate() {
    .venv/bin/uv run --quiet --isolated --no-project --python .venv/bin/python \
        --with grpcio-tools==1.66.2 --with mypy-protobuf==3.6.0 \
        python -m grpc_tools.protoc -I protos "$@"
}
generate --python_out="$out" --mypy_out="quiet:$out" protos/botyard/v1/*.proto
# shellcheck disable=SC2046
generate --grpc_python_out="$out" --mypy_grpc_out="quiet:$out" $(grep -l '^service ' protos/botyard/v1/*.proto)
