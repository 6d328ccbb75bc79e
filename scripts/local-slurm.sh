#!/usr/bin/env bash
# A one-node SLURM on loopback, for trying the cluster profile. It needs root, and Debian's
# slurmctld, slurmd, slurm-client and munge. All of its files stay in FOLDER.
#
#   scripts/local-slurm.sh start FOLDER && source FOLDER/activate
#   scripts/local-slurm.sh stop FOLDER
set -euo pipefail
folder=$(realpath "${2:?usage: $0 start|stop FOLDER}")
export SLURM_CONF="$folder/slurm.conf"

if [ "$1" = stop ]; then
    for daemon in slurmd slurmctld munged; do
        if [ -f "$folder/$daemon.pid" ]; then kill "$(cat "$folder/$daemon.pid")" || true; fi
    done
    exit
fi

mkdir -p "$folder/state" "$folder/spool" "$folder/bin"
(umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
cat >"$SLURM_CONF" <<CONF
ClusterName=local
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 Gres=gpu:1 CPUs=$(nproc) RealMemory=$(awk '/MemTotal/ {print int($2 / 1024)}' /proc/meminfo)
PartitionName=main Nodes=localhost Default=YES MaxTime=INFINITE State=UP
CONF
# A GPU in name only, so that jobs which ask for one are scheduled.
echo "Name=gpu File=/dev/null" >"$folder/gres.conf"

# Snakemake clears the SLURM_ variables before it calls srun, which then would not find the config.
printf '#!/bin/sh\nSLURM_CONF="%s" exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" >"$folder/bin/srun"
chmod +x "$folder/bin/srun"
echo "export SLURM_CONF='$SLURM_CONF' PATH='$folder/bin':\"\$PATH\"" >"$folder/activate"

munged --force --key-file "$folder/munge.key" --socket "$folder/munge.socket" \
    --pid-file "$folder/munged.pid" --log-file "$folder/munged.log" --seed-file "$folder/munged.seed"
# The daemons listen on the address of their host's name, so they get a namespace that calls
# the host localhost.
unshare --uts sh -c 'hostname localhost && slurmctld && slurmd'

for _ in $(seq 60); do
    if [ "$(sinfo --noheader --format %t 2>/dev/null)" = idle ]; then exit; fi
    sleep 0.5
done
echo "SLURM did not start. See the logs in $folder." >&2
exit 1
