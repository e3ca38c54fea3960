# Sourced by a recipe's run.sh. It takes --stage and --stop-stage out of the arguments.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PATH=$root/.venv/bin:$PATH PYTHONPATH=$root${PYTHONPATH:+:$PYTHONPATH}

stage=0 stop_stage=100 others=()
while [[ $# -gt 0 ]]; do
    case $1 in
        --stage) stage=${2:?give a stage} && shift ;;
        --stop-stage) stop_stage=${2:?give a stage} && shift ;;
        --stage=*) stage=${1#*=} ;;
        --stop-stage=*) stop_stage=${1#*=} ;;
        -h | --help) sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" && exit ;;
        *) others+=("$1") ;;
    esac
    shift
done
set -- ${others[@]+"${others[@]}"}

runs_stage() { ((stage <= $1 && $1 <= stop_stage)); }

# Stage 0 builds the data from its public sources, unless DATA names data that is ready.
builds_data() { [[ -z ${DATA:-} && $stage == 0 ]]; }
