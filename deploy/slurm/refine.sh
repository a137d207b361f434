#!/bin/sh
# Submits a refine. Arrays of tasks work on single files, and the jobs between them on all files at once.
#   TASKS=200 ./refine.sh s3://bucket/md --out s3://bucket/refined
set -eu
. "$(dirname "$0")/submit.sh"

listed=$(submit_one "" refine "$@" --for-tasks)
scored=$(submit_tasks "$listed" refine "$@")
decided=$(submit_one "$scored" refine "$@" --for-tasks)
sorted=$(submit_tasks "$decided" refine "$@")
submit_one "$sorted" refine "$@"
