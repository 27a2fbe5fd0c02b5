#!/usr/bin/env bash
# Usage: mpirun.sh MPIRUN ARGUMENT...
# Open MPI's mpirun for tests: on this machine only, with more ranks than cores if need be, and also for root.
set -euo pipefail

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_plm=isolated OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
# Containers forbid reading another process's memory.
export OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_mpi_yield_when_idle=1
# Open MPI leaks, in plug-ins that are unloaded before a report could name them. The same tests run alone, too.
export ASAN_OPTIONS=detect_leaks=0

exec "$1" --oversubscribe --bind-to none "${@:2}"
