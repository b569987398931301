# Starts one command on cloud GPUs through SkyPilot, which restarts it after a preemption:
#     sky jobs launch launch/skypilot.yaml --env BUCKET=my-bucket
# The bucket holds photos/ and paintings/, and gets the run. Edit the command at the end.
name: nstjax
num_nodes: 1
workdir: .
envs:
  BUCKET: null
resources:
  accelerators: A100:8
  use_spot: true
file_mounts:
  /shared:
    name: ${BUCKET}
    mode: MOUNT
setup: |
  uv venv --python 3.12 ~/nstjax-env
  uv pip install --python ~/nstjax-env ".[cuda12]"
run: |
  ~/nstjax-env/bin/nstjax train cin --preset paper \
    --run /shared/runs/cin --content /shared/photos --style /shared/paintings \
    --coordinator "$(head -n 1 <<<"$SKYPILOT_NODE_IPS"):29500" \
    --processes "$SKYPILOT_NUM_NODES" --rank "$SKYPILOT_NODE_RANK"
