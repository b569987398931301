#!/usr/bin/env bash
# Starts one command as several processes on this machine:
#     launch/local.sh 2 train cin --run runs/cin --content photos --style paintings --batch 8
# With GPUS=1, process n gets GPU n alone. PORT is the coordinator's.
set -euo pipefail
count=$1
shift

pids=()
trap 'kill -TERM "${pids[@]}" 2>/dev/null' TERM INT
for ((rank = 0; rank < count; rank++)); do
    if [[ -n ${GPUS:-} ]]; then export CUDA_VISIBLE_DEVICES=$rank; fi
    nstjax "$@" --coordinator "127.0.0.1:${PORT:-29500}" --processes "$count" --rank "$rank" &
    pids+=($!)
done

# A signal ends `wait` early, while the processes are still saving.
status=0
for pid in "${pids[@]}"; do
    until wait "$pid"; do
        status=$?
        kill -0 "$pid" 2>/dev/null || break
    done
done
exit "$status"
