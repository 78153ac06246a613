#!/usr/bin/env bash
# Runs a Slurm cluster of two nodes, each with one make-believe GPU, out of the folder given, until it is killed.
# A second argument is a sed script that edits its slurm.conf. It must be root, in a network namespace of its own.
set -euo pipefail
dir=$1
export SLURM_CONF=$dir/slurm.conf

ip link set lo up
ip addr add 127.0.0.2/8 dev lo
mkdir "$dir/state" "$dir/one" "$dir/two"
mungekey --create --keyfile="$dir/munge.key"
sed "${2:-}" >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$dir/munge.sock
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
MaxArraySize=2
MailProg=/bin/true
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/%n
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/%n.pid
GresTypes=gpu
NodeName=one NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=17001 CPUs=1 Gres=gpu:1 Weight=1
NodeName=two NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=17002 CPUs=1 Gres=gpu:1 Weight=2
PartitionName=all Nodes=ALL Default=YES State=UP
END
sed -nE 's|^(NodeName=[a-z]+) .*Gres=.*|\1 Name=gpu File=/dev/null Flags=amd_gpu_env|p' "$SLURM_CONF" >"$dir/gres.conf"

munged --foreground --force --socket="$dir/munge.sock" --key-file="$dir/munge.key" \
    --pid-file="$dir/munge.pid" --seed-file="$dir/munge.seed" &
until [[ -S $dir/munge.sock ]]; do sleep 0.1; done
slurmctld -D &
slurmd -D -N one &
slurmd -D -N two &
echo started
wait -n
