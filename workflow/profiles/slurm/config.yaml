# For `facestress run --slurm`. docs/cluster.md explains accounts, partitions and GPUs.
executor: slurm
jobs: 100
cores: 8 # the most for one job; lower it if the nodes have fewer
latency-wait: 60
retries: 1 # with twice the memory and the time
# squeue works on every cluster, and sacct only where accounting is on.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
show-failed-logs: true
# The rest is as in the default profile.

force-use-threads: true
scheduler: greedy
rerun-triggers: [mtime]
rerun-incomplete: true
keep-incomplete: true
nolock: true

