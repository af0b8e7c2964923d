"""Jobs as sacct would list them, and stand-ins for the Slurm commands that advice asks."""
import json

REQUEST = {"idle-cores", "idle-nodes", "memory-unused", "time-unused", "out-of-memory", "time-limit"}
COLUMNS = ("JobID JobName Partition State ExitCode Elapsed Timelimit NNodes AllocCPUS ReqCPUS NTasks ReqMem AllocTRES "
           "TotalCPU MaxRSS TRESUsageInTot ConsumedEnergyRaw SubmitLine").split()
HEADER = "|".join(COLUMNS) + "\n"


def clock(seconds):
    seconds = round(seconds)
    return f"{seconds // 86400}-{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def row(**values):
    return "|".join(str(values.get(column, "")) for column in COLUMNS) + "\n"


def job(number, state="COMPLETED", elapsed_s=3600, limit_s=5400, nodes=1, cpus=8, asked_cpus=None, mib=8192,
        busy=None, peak_mib=None, tasks=None, step_nodes=None, step_state=None, step_mib=None, largest_mib=None,
        gpus=0, gpu_percent=None, joules="", line="sbatch job.sh"):
    """A healthy job, but for the arguments. Memory is per node. With `tasks`, one step does all the work."""
    asked_cpus, step_nodes = asked_cpus or cpus, step_nodes or nodes
    cpu = clock((0.95 * cpus if busy is None else busy) * elapsed_s)
    peak_mib = 0.7 * mib if peak_mib is None else peak_mib
    common = {"Elapsed": clock(elapsed_s), "ExitCode": "0:0"}
    text = row(JobID=number, JobName="app", Partition="main", State=state, Timelimit=clock(limit_s), NNodes=nodes,
               AllocCPUS=cpus, ReqCPUS=asked_cpus, ReqMem=f"{mib * nodes}M", TotalCPU=cpu, SubmitLine=line,
               AllocTRES=f"cpu={cpus},gres/gpu={gpus},mem={mib * nodes}M,node={nodes}", ConsumedEnergyRaw=joules,
               **common)

    def step(name, on_nodes, count, its_state, used, kib, largest_kib, limit_mib):
        gpu = "" if gpu_percent is None or used != cpu else f",gres/gpuutil={gpu_percent * gpus}"
        return row(JobID=f"{number}.{name}", JobName=name, State=its_state, NNodes=on_nodes, NTasks=count,
                   AllocCPUS=cpus // nodes * on_nodes, TotalCPU=used, MaxRSS=f"{round(largest_kib)}K",
                   AllocTRES=f"mem={limit_mib * on_nodes}M", TRESUsageInTot=f"cpu={used},mem={round(kib)}K{gpu}",
                   **common)

    ending = "CANCELLED" if state == "TIMEOUT" else state
    if not tasks:
        return text + step("batch", 1, 1, ending, cpu, peak_mib * 1024, peak_mib * 1024, mib)
    all_kib = peak_mib * 1024 * step_nodes
    return (text + step("batch", 1, 1, ending, clock(0), 4096, 4096, mib)
            + step("0", step_nodes, tasks, step_state or ending, cpu, all_kib,
                   largest_mib * 1024 if largest_mib else all_kib / tasks, step_mib or mib))


def judged(user, *jobs, env=None):
    """The reports of `history --from`."""
    dump = user.write("dump", HEADER + "".join(jobs))
    result = user.run("jobcard", "history", "--from", dump, "--format", "json", env=env)
    assert result.stderr == ""
    return json.loads(result.stdout)


def slurm(user, *jobs, partition="MaxTime=1-00:00:00", config="DefMemPerCPU = 1000", node="64 256000 1"):
    """The variables under which Slurm has these jobs. `node` is CPUs, MiB and threads per core."""
    user.write("dump", HEADER + "".join(jobs))
    (user.home / "calls").unlink(missing_ok=True)
    scripts = {"sacct": 'cat "$HOME/dump"', "sinfo": f"echo {node}", "sstat": "exit 1",
               "scontrol": f'case "$*" in *config) echo "{config}";; *partition*) echo {partition};; *) exit 1;; esac'}
    for name, script in scripts.items():
        user.write(f"bin/{name}", f'#!/bin/sh\necho {name} >>"$HOME/calls"\n{script}\n', 0o755)
    return {"PATH": f"{user.home}/bin:{user.env['PATH']}"}


def calls(user):
    return (user.home / "calls").read_text().split()
