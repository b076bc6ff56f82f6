#!/bin/bash
# Submits a campaign as a Slurm job array, and a job that merges the shards.
#
#   scripts/slurm/submit.sh SHARDS DIR [OPTION OF negzero fuzz]...
#
# DIR must be on a file system that all nodes share. Submitting the same command again resumes the
# shards that were stopped. sbatch reads its own options from variables such as SBATCH_PARTITION
# and SBATCH_TIMELIMIT. NEGZERO is the program, and CPUS the number of cores for each shard.
set -euo pipefail

if [[ $# -lt 2 || ! $1 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 SHARDS DIR [OPTION OF negzero fuzz]..." >&2
    exit 2
fi
declare -ir shards=$1
folder=$(realpath -m -- "$2")
shift 2
scripts=$(dirname -- "$(realpath -- "$0")")
if ! negzero=$(command -v -- "${NEGZERO:-negzero}"); then
    echo "$0: cannot find negzero; set NEGZERO to its path" >&2
    exit 2
fi

mkdir -p -- "$folder/logs"
# In the name of a log, sbatch expands what follows a percent sign.
logs=${folder//%/%%}/logs
array=$(sbatch --parsable --array="0-$((shards - 1))" --cpus-per-task="${CPUS:-1}" \
    --output="$logs/shard-%a.log" "$scripts/shard.sbatch" "$negzero" "$shards" "$folder" "$@")
# Not afterok: a shard that finds a bug exits with status 1.
merge=$(sbatch --parsable --dependency="afterany:${array%%;*}" \
    --output="$logs/merge.log" "$scripts/merge.sbatch" "$negzero" "$folder")
echo "The shards are job ${array%%;*}. Job ${merge%%;*} will merge them into $folder/report."
