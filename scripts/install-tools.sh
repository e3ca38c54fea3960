#!/usr/bin/env bash
# Installs the programs that some tests compare with, where that is possible. Those tests skip
# without them, except under CI, where a missing program is an error.
set -uo pipefail

missing() {
    echo "$1" >&2
    [ -z "${CI:-}" ] || exit 1
}

# KenLM has no wheel, so it stays out of the locked lists, which need no compiler.
.venv-uv/bin/uv pip install --quiet --python .venv kenlm==0.3.0 ||
    missing "KenLM is missing. Building it needs a C++ compiler."

if ! command -v lattice-copy >/dev/null; then
    conda=$(command -v micromamba mamba conda | head -n 1)
    [ -n "$conda" ] && "$conda" create --yes --quiet --prefix "$PWD/.venv-kaldi" \
        --override-channels --channel conda-forge 'kaldi=5.5.1172=cpu*' ||
        missing "Kaldi is missing. With micromamba or conda, \`make test\` installs it."
fi

packages=()
command -v sctk >/dev/null || packages+=(sctk)
command -v chromium >/dev/null || packages+=(chromium)
command -v chromedriver >/dev/null || packages+=(chromium-driver)
if [ ${#packages[@]} -gt 0 ]; then
    [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null && apt-get -qq update &&
        DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${packages[@]}" >/dev/null ||
        missing "Some tests need these system packages: ${packages[*]}"
fi
