#!/bin/bash
# sbatch gpu.sbatch DECK OUTPUT.h5
# As cpu.sbatch, whose notes hold here too, with one rank for each GPU. A rank sees all of
# its node's GPUs and takes one by its place on the node; its host threads serve only mt19937.
#SBATCH --job-name=kindling
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK OMP_PROC_BIND=spread OMP_PLACES=cores
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores --gpu-bind=none \
  "${KINDLING:-kindling}" run "$1" -o "$2" --resume --report "${2%.h5}.json"
status=$?
if ((status == 75 && ${SLURM_RESTART_COUNT:-0} < ${MOST_REQUEUES:-20})); then scontrol requeue "$SLURM_JOB_ID"; fi
exit "$status"
