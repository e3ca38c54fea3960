#!/usr/bin/env bash
# Usage: make-environment.sh DIRECTORY PYTHON_VERSION REQUIREMENTS
# Makes a virtual environment with locked libraries and an editable onoma.
set -euo pipefail
directory=$1 version=$2 requirements=$3
uv=.venv-uv/bin/uv

find_python() {
    # pyenv's shims answer only for the selected version, so look behind them.
    for python in "${PYENV_ROOT:-$HOME/.pyenv}/versions/$version".*/bin/python; do
        [ -x "$python" ] && echo "$python" && return
    done
    $uv python find --system --no-project "$version" 2>/dev/null && return
    if command -v micromamba >/dev/null; then
        micromamba create --yes --quiet --prefix "$PWD/$directory-python" \
            --channel conda-forge "python=$version" >&2
        echo "$PWD/$directory-python/bin/python"
    else
        echo "$version"  # uv downloads it
    fi
}

[ -x "$directory/bin/python" ] || $uv venv --quiet --allow-existing --python "$(find_python)" "$directory"
# Wheels that pip has been told of, such as a CPU build of torch, serve uv too.
[ -z "${PIP_FIND_LINKS:-}" ] || export UV_FIND_LINKS=${UV_FIND_LINKS:-${PIP_FIND_LINKS// /,}}
echo "Installing $requirements into $directory"
$uv pip install --quiet --python "$directory" -r "$requirements" --editable .
