# shellcheck shell=bash disable=SC2154
# The body of every batch script. This heading is replaced by lines that set `command`, `tasks`, `options` and
# `max_requeues`.

# The last task's SLURM_JOB_ID is also the whole array's.
task=${SLURM_ARRAY_JOB_ID}_${SLURM_ARRAY_TASK_ID}
requeues=${SLURM_RESTART_COUNT:-0}
read -ra part <<<"${tasks[SLURM_ARRAY_TASK_ID]}"
echo "task $task on $SLURMD_NODENAME, after $requeues requeues: ${part[*]}"

# Slurm warns only this shell of the time limit. SIGTERM means that Slurm has settled the task's fate itself.
renderer='' warned='' ended_by_slurm=''
pass_on() { if [[ $renderer ]]; then kill -s USR1 "$renderer" 2>/dev/null; fi; }
trap 'warned=1; pass_on' USR1
trap 'ended_by_slurm=1; pass_on' TERM
"${command[@]}" "${part[@]}" &
renderer=$!
if [[ $warned$ended_by_slurm ]]; then pass_on; fi
# A signal ends the wait, but not the renderer.
while kill -0 "$renderer" 2>/dev/null; do wait "$renderer"; done
wait "$renderer"
status=$?
renderer=''

# 75 is a stop with progress saved, 69 is a node with no usable device, and from 128 on a signal killed the renderer.
if [[ $ended_by_slurm ]] || ((status != 75 && status != 69 && status < 128)); then exit "$status"; fi
if ((requeues >= max_requeues)); then
    echo "giving up after $requeues requeues; submitting the job again resumes it"
    exit "$status"
fi
record=$(scontrol --oneliner show job "$task")
# Requeueing would bring a cancelled task back.
if [[ $record != *' JobState=RUNNING '* ]]; then exit "$status"; fi

avoid=''
if ((status == 69)); then
    avoid=$SLURMD_NODENAME
    if [[ $record =~ \ ExcNodeList=([^ ]+) && ${BASH_REMATCH[1]} != '(null)' ]]; then avoid+=,${BASH_REMATCH[1]}; fi
    # Slurm holds a task for good if no node that is left has its GPUs, memory and features, so ask it first.
    if ! answer=$(sbatch "${options[@]}" --test-only --array=0 --exclude="$avoid" "$0" 2>&1); then
        echo "no other node is left to try: $answer"
        avoid=''
    fi
fi
echo "exit $status; requeueing${avoid:+, to run anywhere but on $avoid}"
# A requeue sends SIGTERM here, and only a task that is pending again can be kept off a node.
trap '' TERM
scontrol requeue "$task" && if [[ $avoid ]]; then scontrol update JobId="$task" ExcNodeList="$avoid"; fi
exit "$status"
