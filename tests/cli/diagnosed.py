"""What the tests of findings share."""
import os

# For `env=`: the cards of short runs are judged as those of long ones.
JUDGE_ALL = {"JOBCARD_JUDGE_AFTER_S": "0"}
TWO_CPUS = sorted(os.sched_getaffinity(0))[:2]


def ids(report):
    return [finding["id"] for finding in report["findings"]]


def first_finding(report, expected_id):
    assert ids(report)[:1] == [expected_id], report["findings"]
    return report["findings"][0]


def pasted(finding, command):
    """A shell's command line: the finding's remedy, and `command` after it or as the end of its launcher's line."""
    *settings, last = finding["paste"]
    joint = "; " if last.startswith(("export ", "unset ")) else " "
    return "sh", "-c", "; ".join([*settings, last + joint + command])


def on_two_cpus():
    """For `before=`, so that a wider machine gives the same figures."""
    os.sched_setaffinity(0, TWO_CPUS)
