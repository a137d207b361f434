#!/bin/sh
# Submits a refine. Arrays of tasks work on single files, and the jobs between them on all files at once.
#   TASKS=200 ./refine.sh s3://bucket/md --out s3://bucket/refined
set -eu
. "$(dirname "$0")/submit.sh"

rounds="scores rows"
for flag in --strip-site-lines --top --max-tokens; do
    case " $* " in *" $flag"*) rounds="$rounds $flag" ;; esac
done
last=""
for _ in $rounds; do
    last=$(submit_one "$last" refine "$@" --for-tasks)
    last=$(submit_tasks "$last" refine "$@")
done
submit_one "$last" refine "$@"
