#!/usr/bin/env bash
# Puts uv in .venv-uv/bin, with nothing but a Python.
set -euo pipefail
uv=uv==0.14.0

if python3 -m pip --version >/dev/null 2>&1; then
    PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --upgrade --target .venv-uv "$uv"
elif command -v uv >/dev/null; then
    mkdir -p .venv-uv/bin
    ln -sf "$(command -v uv)" .venv-uv/bin/uv
elif python3 -m venv .venv-uv; then
    .venv-uv/bin/pip install --quiet "$uv"
else
    echo "Install uv, or Python 3 with pip (Debian and Ubuntu: python3-pip)." >&2
    exit 1
fi
