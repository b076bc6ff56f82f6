#!/bin/bash
# One shard of a campaign; see submit.sh.
#SBATCH --job-name=negzero-fuzz
#SBATCH --open-mode=append
#SBATCH --requeue
set -euo pipefail

declare -r negzero=$1 shards=$2 folder=$3
shift 3
exec "$negzero" fuzz --shard "$SLURM_ARRAY_TASK_ID/$shards" --jobs "$SLURM_CPUS_PER_TASK" \
    --out "$folder/shard-$SLURM_ARRAY_TASK_ID" "$@"
