"""What the tests of findings share."""

# For `env=`: the cards of short runs are judged as those of long ones.
JUDGE_ALL = {"JOBCARD_JUDGE_AFTER_S": "0"}


def ids(report):
    return [finding["id"] for finding in report["findings"]]


def first_finding(report, expected_id):
    assert ids(report)[:1] == [expected_id], report["findings"]
    return report["findings"][0]
