"""Works out what schedlat or slices must say of ftrace text, sharing nothing with dtracefs.

reference.py schedlat|slices TEXT [FROM TO] < OUTPUT fails if the tool's output differs.
"""
import re
import sys
from collections import defaultdict

LINE = re.compile(r" *(.*?)-(\d+) +(?:\(.*?\) +)?\[(\d+)\] +(?:(\S{4,5}) +)?(\d+\.\d+): (\w+): (.*)")


def nanoseconds(text):
    seconds, fraction = text.split(".")
    return int(seconds + fraction.ljust(9, "0"))


def read_events(path):
    with open(path, encoding="utf-8") as lines:
        found = [match.groups() for match in map(LINE.match, lines) if match]
    return [(nanoseconds(time), int(tid), int(cpu), flags or "", event, text)
            for _, tid, cpu, flags, time, event, text in found]


def field(text, name):
    return re.search(rf"\b{name}=(\S+)", text).group(1)


def timelines(events):
    """For each thread, its changes: a time, a state and a CPU."""
    has_wakeups = any(event[4] == "sched_wakeup" for event in events)
    lines, woken_early = defaultdict(list), set()
    for time, _, cpu, _, event, text in events:
        if event == "sched_switch":
            previous, state, chosen = int(field(text, "prev_pid")), field(text, "prev_state")[0], int(field(text, "next_pid"))
            lines[previous].append((time, "ready" if state == "R" else "gone" if state in "XZxTt" else "asleep", cpu))
            # Another CPU can trace a wake-up just before this one traces the sleep that it ends.
            if chosen in woken_early and lines[chosen][-1][1] == "asleep":
                lines[chosen][-1] = (lines[chosen][-1][0], "ready", cpu)
            woken_early.discard(chosen)
            lines[chosen].append((time, "running", cpu))
        elif event in ("sched_wakeup", "sched_wakeup_new") and has_wakeups:
            line = lines[int(field(text, "pid"))]
            if not line or line[-1][1] in ("asleep", "gone"):
                line.append((time, "ready", int(field(text, "target_cpu"))))
            else:
                woken_early.add(int(field(text, "pid")))
    lines.pop(0, None)
    return lines, has_wakeups


def longest_turn(switches, start, end):
    """Who had a CPU for the longest stretch between two times, and for how long. The later wins a tie."""
    if not switches or switches[0][0] > end:
        return "?", (end - start) // 1000
    changes = [(0, switches[0][1])] + [(time, after) for time, _, after in switches if time < end] + [(end, None)]
    turns = [(min(until, end) - max(since, start), index, tid)
             for index, ((since, tid), (until, _)) in enumerate(zip(changes, changes[1:]))]
    return str(max(turns)[2]), max(turns)[0] // 1000


def check_schedlat(events, output, start, end):
    lines, has_wakeups = timelines([event for event in events if event[0] < end])
    end = min(end, events[-1][0])
    follows = {"running": ("ready", "asleep", "gone"), "ready": ("running",), "gone": (),
               "asleep": ("ready" if has_wakeups else "running",)}
    switches = defaultdict(list)
    for time, _, cpu, _, event, text in events:
        if event == "sched_switch":
            switches[cpu].append((time, int(field(text, "prev_pid")), int(field(text, "next_pid"))))
    times, waits = defaultdict(lambda: defaultdict(int)), defaultdict(list)
    for tid, line in lines.items():
        for this, after in zip(line, line[1:] + [(end, "end")]):
            if after[0] < start or this[1] == "gone" or after[1] not in follows[this[1]] + ("end",):
                continue
            times[tid][this[1]] += after[0] - max(this[0], start)
            if this[1] == "ready" and after[0] > this[0]:
                cause = (str(this[2]), *longest_turn(switches[this[2]], this[0], after[0]))
                waits[tid].append(((after[0] - this[0]) // 1000, this[0] // 1000,
                                   *(("-", "None", 0) if after[1] == "end" else cause)))

    rows = defaultdict(list)
    for match in re.finditer(r"^ *(\d+) .{16} +(\d+) +(\d+) +(\d+) +\d+ +\d+$", output, re.M):
        rows[int(match[1])].append([int(value) for value in match.groups()[1:]])
    assert sorted(rows) == sorted(times), sorted(set(rows) ^ set(times))
    for tid, own in rows.items():
        for column, state in enumerate(("running", "ready", "asleep")):
            # A thread has a row for each of its names, and each is rounded down.
            shortfall = times[tid][state] // 1000 - sum(row[column] for row in own)
            assert 0 <= shortfall < len(own), (tid, state, times[tid][state], own)

    listed = defaultdict(list)
    for match in re.finditer(r"^ *(\d+) .{16} +(\d+\.\d+) +(\S+) .{23} (.*?) +(\d+) +(\d+)$", output, re.M):
        holder = {"(idle)": 0, "(still waiting)": None}.get(match[4], match[4].split("-")[-1])
        if int(match[6]):
            listed[int(match[1])].append((int(match[6]), nanoseconds(match[2]) // 1000, match[3], str(holder), int(match[5])))
    for tid in times:
        known = sorted((wait for wait in waits[tid] if wait[0]), reverse=True)
        assert set(listed[tid]) <= set(known), (tid, listed[tid], known)
        assert sorted(wait[0] for wait in listed[tid]) == sorted(wait[0] for wait in known[:3]), (tid, known)
    return len(times)


def check_slices(events, output, start, end):
    stacks, begun, lengths = defaultdict(list), {}, defaultdict(list)
    for time, tid, _, _, event, text in events:
        if event != "tracing_mark_write" or not start <= time < end:
            continue
        if text.startswith("B|"):
            stacks[tid].append((text.split("|", 2)[2], time, []))
        elif re.match(r"E(\||$)", text) and stacks[tid]:
            name, began, children = stacks[tid].pop()
            lengths["sync", name].append((time - began, time - began - sum(children)))
            if stacks[tid]:
                stacks[tid][-1][2].append(time - began)
        elif text.startswith("S|"):
            begun[text[1:]] = time
        elif text.startswith("F|") and text[1:] in begun:
            lengths["async", text.split("|", 2)[2].rsplit("|", 1)[0]].append((time - begun.pop(text[1:]),) * 2)
    expected = {key: [sum(whole for whole, _ in each) // 1000, sum(own for _, own in each) // 1000,
                      max(each)[0] // 1000, len(each)] for key, each in lengths.items()}
    printed = {(match[1], match[2]): [int(value) for value in match.groups()[2:]]
               for match in re.finditer(r"^(a?sync) +(.*?) +(\d+) +(\d+) +(\d+) +(\d+)$", output, re.M)}
    assert printed == expected, (printed, expected)
    slowest = [int(value) for value in re.findall(r"^ *\d+\.\d+ .* a?sync .* (\d+)$", output, re.M)]
    assert slowest == sorted(whole // 1000 for each in lengths.values() for whole, _ in each)[-10:], slowest
    return len(expected)


def main(tool, path, start="0.0", end="9999999999.0"):
    check = {"schedlat": check_schedlat, "slices": check_slices}[tool]
    count = check(read_events(path), sys.stdin.read(), nanoseconds(start), nanoseconds(end))
    assert count, "there was nothing to compare"
    print(count, "rows agree")


main(*sys.argv[1:])
