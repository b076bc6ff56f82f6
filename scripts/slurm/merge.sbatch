#!/bin/bash
# Merges the shards of a campaign, and names any that is missing; see submit.sh.
#SBATCH --job-name=negzero-report
set -euo pipefail

declare -r negzero=$1 folder=$2
exec "$negzero" report "$folder"/shard-* --out "$folder/report"
