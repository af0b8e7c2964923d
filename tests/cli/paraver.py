"""A strict reader of Paraver's files, for the part of the format without a resource model or messages."""
import re
from collections import defaultdict
from pathlib import Path

HEADER = re.compile(r"#Paraver \(\d\d/\d\d/\d\d at \d\d:\d\d\):(\d+):0:1:(\d+)\((\d+:1(?:,\d+:1)*)\)")
PCF_SECTIONS = {"DEFAULT_OPTIONS", "STATES", "EVENT_TYPE"}


def lines_of(path):
    text = Path(path).read_bytes().decode()
    assert not re.search("[\0-\x08\x0b-\x1f]", text)
    return text.removesuffix("\n").split("\n")


class Trace:
    """Tasks and threads count from 1, and times are in microseconds."""

    def __init__(self, stem):
        self.labels, self.value_names, self.rows = {}, defaultdict(dict), {}
        self.events, self.states = defaultdict(list), defaultdict(list)
        self.read_pcf(lines_of(f"{stem}.pcf"))
        self.read_prv(lines_of(f"{stem}.prv"))
        self.read_row(lines_of(f"{stem}.row"))

    def read_pcf(self, lines):
        section, types = None, []
        for line in filter(None, lines):
            if line in PCF_SECTIONS:
                section, types = line, []
            elif line == "VALUES":
                assert section == "EVENT_TYPE" and types
                section = line
            elif section == "EVENT_TYPE":
                colour, number, label = line.split(None, 2)
                assert colour.isdigit() and 0 <= int(number) < 1 << 31 and int(number) not in self.labels
                self.labels[int(number)] = label
                types.append(int(number))
            elif section == "VALUES":
                value, name = line.split(None, 1)
                for number in types:
                    assert int(value) not in self.value_names[number]
                    self.value_names[number][int(value)] = name
            else:
                assert section and len(line.split()) >= 2, line

    def read_prv(self, lines):
        header = HEADER.fullmatch(lines[0])
        assert header, lines[0]
        self.end = int(header[1])
        self.threads = [int(task.split(":")[0]) for task in header[3].split(",")]
        assert len(self.threads) == int(header[2]) and all(self.threads)
        latest = 0
        for line in lines[1:]:
            assert re.fullmatch(r"[12](:\d+){7,}", line), line
            kind, cpu, application, task, thread, time, *rest = map(int, line.split(":"))
            assert (cpu, application) == (0, 1) and 1 <= task <= len(self.threads), line
            assert 1 <= thread <= self.threads[task - 1], line
            assert latest <= time <= self.end, line
            latest = time
            if kind == 1:
                end, _ = rest
                assert time <= end <= self.end, line
                self.states[task].append((time, end))
                continue
            for number, value in zip(rest[::2], rest[1::2], strict=True):
                assert number in self.labels and value < 1 << 63, line
                self.events[task, thread, number].append((time, value))

    def read_row(self, lines):
        sizes = {"APPL": 1, "TASK": len(self.threads), "THREAD": sum(self.threads)}
        rest = iter(lines)
        for line in filter(None, rest):
            level = re.fullmatch(r"LEVEL (\w+) SIZE (\d+)", line)
            assert level and sizes.pop(level[1]) == int(level[2]), line
            names = self.rows[level[1]] = [next(rest) for _ in range(int(level[2]))]
            assert all(name and not name.startswith("#") for name in names)
        assert not sizes

    def type_of(self, label):
        [number] = [number for number, each in self.labels.items() if each == label]
        return number

    def stretches(self, title, task=1, thread=1):
        """(from, to, value) in seconds and the title's unit, as "Next Evt Val" shows them. 0 is a gap."""
        events = self.events[task, thread, self.type_of(f"{title} x 1000000")]
        assert events[0][1] == 0 and len(dict(events)) == len(events)
        return [(begin / 1e6, end / 1e6, value / 1e6) for (begin, _), (end, value) in zip(events, events[1:]) if value]

    def windows(self, cfg):
        """The level of each window by its name. Each must show an event type of this trace."""
        head, *windows = re.split(r"\n< NEW DISPLAYING WINDOW .* >\n", "\n".join(lines_of(cfg)))
        assert head == f"#ParaverCFG\nConfigFile.Version: 3.4\nConfigFile.NumWindows: {len(windows)}\n"
        levels = {}
        for number, window in enumerate(windows, 1):
            settings = dict(line.split(" ", 1) for line in window.splitlines())
            kind, label = re.search(r'module evt_type 1 (\d+)\n.* evt_type_label 1 "(.*)"', window).groups()
            assert self.labels[int(kind)] == label and settings["window_id"] == str(number)
            assert label.endswith(" x 1000000") == ("compose_thread Div { 1, { 1 1000000.0 } }" in window)
            levels[settings["window_name"]] = settings["window_level"]
        return levels
