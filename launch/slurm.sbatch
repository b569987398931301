#!/usr/bin/env bash
# Starts one command as the tasks of a Slurm job. JAX gives each task one of its node's GPUs:
#     sbatch --nodes 2 --ntasks-per-node 8 --gpus-per-node 8 launch/slurm.sbatch \
#         train cin --run /shared/runs/cin --content /shared/photos --style /shared/paintings --batch 16
# Two minutes before the time limit the tasks get SIGTERM, and save. Submit it again to continue.
#SBATCH --job-name=nstjax
#SBATCH --signal=TERM@120
#SBATCH --requeue
#SBATCH --open-mode=append
exec srun nstjax "$@" --coordinator slurm
