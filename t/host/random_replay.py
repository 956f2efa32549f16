"""random_replay.py SEED: writes capture.txt, the names that it must give, and some D programs."""
import random
import sys

rng = random.Random(int(sys.argv[1]))
CPUS = rng.choice([1, 2, 5])
CALLS = [0, 1, 3, 39, 110, 59, 999]
NAMES = ["sh", "dd", "find", "worker", "fifteen-letters"]


def capture():
    """A file lists each thread under its last name, and some are named only late or never."""
    names = {tid: rng.choice(NAMES) for tid in [7, 8, 263, 519, 1000, 1001]}
    chance_of_naming = rng.choice([0.0005, 0.02])
    events, truth, time = [], [], 10 * 10**6
    cpu, tid = 0, 7
    for _ in range(6000):
        time += rng.randint(1, 40)
        if rng.random() < 0.4:
            cpu, tid = rng.randrange(CPUS), rng.choice(list(names))
        other, luck = rng.choice(list(names)), rng.random()
        if luck < chance_of_naming:
            text = f"sched_waking: comm={names[other]} pid={other} prio=120 target_cpu=000"
        elif luck < chance_of_naming * 1.3:
            new = rng.choice(NAMES)
            text = f"task_rename: pid={other} oldcomm={names[other]} newcomm={new} oom_score_adj=0"
            names[other] = new
        elif luck < chance_of_naming * 1.6:
            child = max(names) + 256
            names[child] = names[tid]
            text = f"task_newtask: pid={child} comm={names[tid]} clone_flags=1200000 oom_score_adj=0"
        elif luck < 0.5:
            text = f"sys_enter: NR {rng.choice(CALLS)} ({rng.randrange(4):x}, {rng.getrandbits(64):x}, 0, 0, 0, 0)"
            truth.append(f"{tid} {names[tid]}")
        else:
            text = f"sys_exit: NR {rng.choice(CALLS)} = {rng.choice([0, 1, 4096, -2])}"
        events.append((tid, f"[{cpu:03}] ..... {time // 10**6}.{time % 10**6:06}: {text}"))
    lines = [f"{names[tid]}-{tid} ({tid:5}) {rest}" for tid, rest in events]
    return lines, truth


def value(depth=2):
    if depth and rng.random() < 0.5:
        return f"({value(depth - 1)} {rng.choice('+-*/%&<')} {value(depth - 1)})"
    return rng.choice(["arg0", "arg1", "errno", "cpu", "tid", "pid", "timestamp", "epid", "3",
                       "self->a", "self->b", "this->n", "total", "seen[tid]", '(execname == "sh")'])


def statement():
    key = rng.choice(["execname", "probefunc", "this->s"])
    return rng.choice([
        f"@count[{key}, {value(0)} & 3] = count()",
        f"@sum[execname, probefunc] = sum({value()})",
        f"@spread[probename] = quantize({value()})",
        f"@most = max({value()})",
        f"self->{rng.choice('ab')} = {rng.choice([value(), '0'])}",
        f"this->n = {value()}",
        f"total = {value()}",
        rng.choice([f"seen[tid] = {value()}", "this->s = probefunc", f'printf("%d\\n", {value()})',
                    "if (++firings == 700) { exit(0); } total++"]),
    ])


def program():
    probes = ["syscall:::entry", "syscall:::return", "syscall::read:", "syscall:::", "tick-7ms", "ERROR"]
    text = ["int64_t total, firings, seen[int]; self int64_t a, b; this int64_t n; this string s;"]
    for probe in rng.sample(probes[:4], 1) + rng.choices(probes, k=rng.randint(1, 4)):
        predicate = f"/({value(1)})/" if rng.random() < 0.4 else ""
        text.append(f"{probe} {predicate} {{ {'; '.join(statement() for _ in range(rng.randint(1, 3)))}; }}")
    return text + ['END { printf("ended at %d\\n", timestamp); }', "END { trace(total); }"]


def save(name, lines):
    with open(name, "w") as file:
        print(*lines, sep="\n", file=file)


lines, truth = capture()
save("capture.txt", lines)
save("names", truth)
lines.insert(rng.randrange(len(lines)), "CPU:0 [LOST 12 EVENTS]")
save("lossy.txt", lines)
for number in range(4):
    save(f"{number}.d", program())
