"""Runs that mostly sleep can share their seconds."""
from diagnosed import JUDGE_ALL


def record_side_by_side(user, runs):
    """`runs` has a shell script by name, or that and a dict of variables (`env`), `options` for `jobcard run`, and
    `before` as in `User.start`. Returns the reports by name."""
    jobs = {}
    for name, run in runs.items():
        script, more = (run, {}) if isinstance(run, str) else run
        jobs[name] = user.start("jobcard", "run", "--quiet", "--interval", "0.13", "--output", f"{name}.out",
                                *more.get("options", []), "--", "sh", "-c", script, env=more.get("env"),
                                before=more.get("before"))
    for name, job in jobs.items():
        assert job.communicate(timeout=120)[1] == "", name
    return {name: user.report(f"{name}.out", env=JUDGE_ALL) for name in runs}
