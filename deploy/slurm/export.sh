#!/bin/sh
# Submits an export as an array of tasks, and then one job that does whatever they have left.
#   TASKS=200 ./export.sh --crawl CC-MAIN-2026-30 --shards all --out s3://bucket/md
# AT_ONCE bounds the tasks that download together. SBATCH_PARTITION, SBATCH_TIMELIMIT and the like reach sbatch.
set -eu
. "$(dirname "$0")/submit.sh"

tasks=$(submit_tasks "" markdown export "$@")
for argument; do  # the last job would otherwise convert everything again
    shift
    case $argument in --overwrite*) ;; *) set -- "$@" "$argument" ;; esac
done
submit_one "$tasks" markdown export "$@"
