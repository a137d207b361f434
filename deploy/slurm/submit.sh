# Each function takes the job to wait for and the command's arguments, and prints the new job's number.
# A job starts even if the one before it failed, since every command does what is left.
: "${TASKS:=16}" "${AT_ONCE:=16}" "${CPUS:=8}"

submit() {
    flag=$1 after=$2
    shift 2
    sbatch --parsable --job-name=ccrawl-assets --cpus-per-task="$CPUS" --requeue ${flag:+"$flag"} \
        ${after:+"--dependency=afterany:${after%%;*}"} /dev/stdin "$@" <<SCRIPT
#!/bin/sh
exec ccrawl-assets "\$@" --workers=$CPUS ${flag:+--task=\$SLURM_ARRAY_TASK_ID/$TASKS}
SCRIPT
}

submit_one() { submit "" "$@"; }

submit_tasks() { submit "--array=0-$((TASKS - 1))%$AT_ONCE" "$@"; }
