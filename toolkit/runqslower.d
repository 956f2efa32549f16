#pragma tool summary Show each long wait for a CPU
#pragma tool flag -n NAME:string only processes or threads of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -d SECONDS:duration stop after this long
#pragma tool operand LEAST:int=10000 show waits of this many microseconds or more
#pragma tool note TIMEs is when the wait ended. PREV had the CPU until then.
#pragma tool note Overhead: an event for every context switch and wake-up.
#pragma D option lookback

uint64_t queued[int];
string previous_name[int];
int previous_tid[int];

inline uint64_t time_s = timestamp / 1000000000;
inline int and_us = timestamp / 1000 % 1000000;
inline uint64_t wait_us = (timestamp - queued[tid]) / 1000;
inline string prev = previous_name[cpu];
inline int prev_tid = previous_tid[cpu];

BEGIN { printf("%14s %-16s %7s %10s %-16s %8s\n", "TIMEs", "COMM", "TID", "WAITus", "PREV", "PREV_TID"); }

/* A thread that is moved to another CPU's queue goes on waiting. */
sched:::enqueue /!queued[args[0]->pr_lwpid]/ { queued[args[0]->pr_lwpid] = timestamp; }

/* One that was woken before it had left its CPU did not wait. */
sched:::preempt { queued[tid] = timestamp; }
sched:::sleep { queued[tid] = 0; }

sched:::off-cpu { previous_name[cpu] = execname; previous_tid[cpu] = tid; }

sched:::on-cpu
/tid && queued[tid] && wait_us >= LEAST && in_cgroup[tid] &&
    (is_process[NAME] || execname == NAME) && (!PID || pid == PID)/
{
	printf("%7d.%06d %-16S %7d %10d %-16S %8d\n", time_s, and_us, execname, tid, wait_us, prev, prev_tid);
}

sched:::on-cpu { queued[tid] = 0; }
