#!/usr/bin/env bash
# Starts one command on every host of a Cloud TPU slice, where nstjax[tpu] is installed:
#     launch/tpu.sh NAME ZONE train cin --run /shared/runs/cin --content /shared/photos ...
set -euo pipefail
name=$1 zone=$2
shift 2
gcloud compute tpus tpu-vm ssh "$name" --zone "$zone" --worker all \
    --command "$(printf '%q ' python3 -m nstjax "$@" --coordinator auto)"
