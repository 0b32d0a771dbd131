#!/bin/bash
# sbatch cpu.sbatch DECK OUTPUT.h5
# Two minutes before its time is up the job stops in order and goes back into the queue, until the
# file is complete or it has done so MOST_REQUEUES times. It can also be submitted again by hand.
#
# The MPI plug-in is pmix, which Open MPI needs. For another (srun --mpi=list), set SLURM_MPI_TYPE.
#
# On Lustre, stripe the folder first, or one server takes the whole file:
#   lfs setstripe --stripe-count 32 --stripe-size 1M FOLDER
#SBATCH --job-name=kindling
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=32
#SBATCH --cpus-per-task=1
#SBATCH --time=01:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK OMP_PROC_BIND=spread OMP_PLACES=cores
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="$SLURM_CPUS_PER_TASK" --cpu-bind=cores \
  "${KINDLING:-kindling}" run "$1" -o "$2" --resume --report "${2%.h5}.json"
status=$?
if ((status == 75 && ${SLURM_RESTART_COUNT:-0} < ${MOST_REQUEUES:-20})); then scontrol requeue "$SLURM_JOB_ID"; fi
exit "$status"
