#!/bin/bash
# Tunes in four shards, each with one GPU and a database of its own:
#     sbatch tune.sbatch stencil.json --budget 50m
#     kerf merge part-*.db && kerf tune stencil.json --trials 0
# Options given to sbatch, such as --array=0-15, override these.
#SBATCH --job-name=kerf
#SBATCH --array=0-3
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=kerf-%A-%a.log

# With exec, the job's status is kerf's. At the time limit, or when pre-empted, kerf stores what it
# has and stops; requeued or submitted again, it goes on from there.
export KERF_DB='part-%s.db' # unless --db is given
exec kerf tune "$@" --shard auto
