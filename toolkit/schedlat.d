#pragma tool summary Show where each thread's time went, and its worst waits for a CPU
#pragma tool flag -n NAME:string only processes or threads of this name
#pragma tool flag -p PID:int only this process
#pragma tool flag -w WAITS:int=3 list this many waits of each thread
#pragma tool flag -t ROWS:int and only this many in all
#pragma tool operand SECONDS:duration= stop after this long
#pragma tool note A thread's time counts from its first event. A wait began at ATs, in the queue
#pragma tool note of CPU. HELD_BY had the longest turn on that CPU during the wait, of HELDus. A
#pragma tool note waker with a ? may have been an interrupt that landed on that thread.
#pragma tool note Overhead: events for every context switch and wake-up.
#pragma D option anydefs
#pragma D option lookback

enum { UNSEEN, RUNNING, RUNNABLE, ASLEEP };

/* The wait begins at sched_wakeup, and the waker runs sched_waking. Either can stand for both. */
inline int has_wakeup = hasprobe("sdt:sched::sched_wakeup");
inline int has_waking = hasprobe("sdt:sched::sched_waking");
inline int begins_wait = probename != "sched_waking" || !has_wakeup;
inline int is_in_waker = probename != "sched_wakeup" || !has_waking;

/* With neither, nothing parts a sleep from the wait that follows it. */
inline int has_wakeups = has_wakeup || has_waking;

uint64_t started, waits, unseen_switches, unseen_wakeups;
int has_begun;

/* By thread. `following` is a list of them all, from following[0] to -1. A queue is one
 * more than its CPU, or 0 if the event does not give it. */
uint64_t since[int];
int state[int], following[int], queue[int];
string name[int], woken_by[int];

/* By CPU. A holder is one more than the thread's id, since the idle thread's is 0. */
uint64_t switched[int];
int holder[int];
string holder_title[int];

/* By CPU, a stack of the turns on it that no later turn has outlasted. */
int turns[int];
uint64_t turn_end[int, int], turn_length[int, int];
string turn_title[int, int];

this int thread, from, to, first, has_waited, queue, turn;
this uint64_t length, held;
this string waker, culprit;

/* The id is -1 where a capture does not say which thread ran. */
inline string title = tid < 0 ? "?" : strjoin(strjoin(name_if_known, "-"), lltostr(tid));
inline string cpu_title = tid ? title : "(idle)";
inline string comm = xlate<lwpsinfo_t *>((__thread_id_t)this->thread)->pr_name;
inline pid_t process = xlate<psinfo_t *>((__thread_id_t)this->thread)->pr_pid;
inline int is_named = NAME == "" || comm == NAME ||
    xlate<psinfo_t *>((__thread_id_t)this->thread)->pr_fname == substr(NAME, 0, 15);
inline int thread = this->thread;
inline uint64_t at_s = since[thread] / 1000000000;
inline int and_us = since[thread] / 1000 % 1000000;
inline uint64_t waited = timestamp - since[thread];
inline uint64_t spent = since[thread] > started ? waited : timestamp - started;
inline uint64_t least[uint64_t a, uint64_t b] = a < b ? a : b;

BEGIN
{
	started = timestamp;
	has_begun = 1;
	printf("Tracing... Ctrl-C to end.\n");
}

/* A preempted thread can be woken too, and goes on waiting. */
sdt:sched::sched_waking, sdt:sched::sched_wakeup*
/has_wakeups && is_in_waker && woken_by[args->pid] != "(preempted)"/
{
	woken_by[args->pid] = ipl_if_known > 0 || !tid ? "(interrupt)" :
	    ipl_if_known && tid > 0 ? strjoin(title, "?") : title;
}

sched:::preempt { woken_by[tid] = "(preempted)"; queue[tid] = cpu + 1; }

/* A capture that follows only some threads lacks the switches between the others. */
sched:::sleep, sched:::preempt, sched:::off-cpu
/holder[cpu] && holder[cpu] != tid + 1/
{
	state[holder[cpu] - 1] = state[tid] = UNSEEN;
	holder[cpu] = 0;
	switched[cpu] = timestamp;
	unseen_switches++;
}

/* Each of these says which thread changes state, and how. off-cpu is left with those that die. */
sched:::sleep { this->thread = tid; this->from = RUNNING; this->to = ASLEEP; }
sched:::preempt { this->thread = tid; this->from = RUNNING; this->to = RUNNABLE; }
sched:::off-cpu /state[tid] == RUNNING/ { this->thread = tid; this->from = RUNNING; }
sched:::on-cpu { this->thread = tid; this->from = RUNNABLE; this->to = RUNNING; }

/* If it was woken just before it left its CPU, it has been waiting ever since. */
sched:::on-cpu
/state[tid] == ASLEEP/
{
	if (!has_wakeups)
		this->from = ASLEEP;
	else if (woken_by[tid] != "")
		state[tid] = RUNNABLE;
	else if (has_begun)
		unseen_wakeups++;
}

/* On old Arm kernels an interrupt can land on a thread just after its switch, and wake it. */
sdt:sched::sched_waking, sdt:sched::sched_wakeup*
/has_wakeups && begins_wait &&
    (state[args->pid] == ASLEEP || (state[args->pid] == UNSEEN && args->pid != tid))/
{
	this->thread = args->pid;
	this->from = ASLEEP;
	this->to = RUNNABLE;
	queue[thread] = probename == "sched_waking" ? 0 : args->target_cpu + 1;
}

sched:::sleep, sched:::preempt, sched:::off-cpu, sched:::on-cpu,
sdt:sched::sched_waking, sdt:sched::sched_wakeup*
/thread > 0/
{
	name[thread] = "";
	name[thread] = is_named && (!PID || process == PID) && in_cgroup[thread] ? comm : "";
}

sched:::sleep, sched:::preempt, sched:::off-cpu, sched:::on-cpu,
sdt:sched::sched_waking, sdt:sched::sched_wakeup*
/thread > 0 && state[thread] && state[thread] == this->from && name[thread] != ""/
{
	@running[thread, name[thread]] = sum(this->from == RUNNING ? spent : 0);
	@runnable[thread, name[thread]] = sum(this->from == RUNNABLE ? spent : 0);
	@asleep[thread, name[thread]] = sum(this->from == ASLEEP ? spent : 0);
}

sched:::off-cpu { this->length = timestamp; }
sched:::off-cpu /switched[cpu]/ { this->length -= switched[cpu]; }

sched:::off-cpu
/turns[cpu] && turn_length[cpu, turns[cpu]] <= this->length/
{
	turns[cpu]--;
	repeat();
}

sched:::off-cpu
{
	if (!turns[cpu])
		turns[cpu] = 0; /* after a loss, the stack starts afresh */
	this->turn = ++turns[cpu];
	turn_end[cpu, this->turn] = timestamp;
	turn_length[cpu, this->turn] = this->length;
	turn_title[cpu, this->turn] = cpu_title;
}

/* If the thread has moved, a turn on its first CPU is still going on. */
sched:::on-cpu
/thread > 0 && state[thread] == RUNNABLE && name[thread] != ""/
{
	this->has_waited = 1;
	this->waker = "?";
	this->queue = cpu;
	if (woken_by[thread] != "")
		this->waker = woken_by[thread];
	if (queue[thread])
		this->queue = queue[thread] - 1;
	if (turns[this->queue])
		this->turn = turns[this->queue];
	if (this->queue != cpu) {
		this->culprit = "?";
		this->held = waited;
	}
	if (this->queue != cpu && switched[this->queue]) {
		this->culprit = holder_title[this->queue];
		this->held = least[waited, timestamp - switched[this->queue]];
	}
}

sched:::on-cpu
/this->turn && turn_end[this->queue, this->turn] >= since[thread]/
{
	this->length = least[turn_length[this->queue, this->turn],
	    turn_end[this->queue, this->turn] - since[thread]];
	if (this->length > this->held || this->culprit == "") {
		this->culprit = turn_title[this->queue, this->turn];
		this->held = this->length;
	}
	this->turn--;
	repeat();
}

sched:::on-cpu
/this->has_waited/
{
	@waits[thread, name[thread]] = count();
	@longest[thread, name[thread]] = max(waited);
	@worst[thread, name[thread], at_s, and_us, lltostr(this->queue), this->waker, this->culprit,
	    this->held / 1000] = max(waited);
	if (++waits % 16384 == 0)
		trunceach(@worst, WAITS);
}

sched:::on-cpu
{
	holder[cpu] = tid + 1;
	holder_title[cpu] = cpu_title;
	switched[cpu] = timestamp;
	woken_by[tid] = "";
	queue[tid] = 0;
}

sched:::sleep, sched:::preempt, sched:::off-cpu, sched:::on-cpu,
sdt:sched::sched_waking, sdt:sched::sched_wakeup*
/thread > 0/
{
	state[thread] = this->to;
	since[thread] = timestamp;
	if (!following[thread]) {
		this->first = -1;
		if (following[0])
			this->first = following[0];
		following[thread] = this->first;
		following[0] = thread;
	}
}

/* Each thread has been in its last state until now. */
END
/!unseen_switches && following[thread] > 0/
{
	this->thread = following[thread];
	if (state[thread] && name[thread] != "") {
		@running[thread, name[thread]] = sum(state[thread] == RUNNING ? spent : 0);
		@runnable[thread, name[thread]] = sum(state[thread] == RUNNABLE ? spent : 0);
		@asleep[thread, name[thread]] = sum(state[thread] == ASLEEP ? spent : 0);
	}
	if (state[thread] == RUNNABLE && name[thread] != "" && waited) {
		this->waker = "?";
		if (woken_by[thread] != "")
			this->waker = woken_by[thread];
		@worst[thread, name[thread], at_s, and_us, "-", this->waker, "(still waiting)", 0] =
		    max(waited);
	}
	repeat();
}

END /unseen_wakeups/
{
	printf("Sleeps that end with no wake-up, and are left out: %d\n", unseen_wakeups);
}

END /!has_wakeups/
{
	printf("No wake-ups were recorded, so only the waits after a preemption are seen.\n");
	printf("A thread is BLOCKED from when it sleeps until it runs.\n");
}

END
{
	normalize(@running, 1000);
	normalize(@runnable, 1000);
	normalize(@asleep, 1000);
	normalize(@longest, 1000);
	normalize(@worst, 1000);
	printf("\n%7s %-16s %11s %11s %11s %7s %9s\n", "TID", "COMM", "RUNNINGus",
	    has_wakeups ? "RUNNABLEus" : "PREEMPTEDus", has_wakeups ? "ASLEEPus" : "BLOCKEDus",
	    "WAITS", "MAXus");
	setopt("aggsortpos", "1");
	printa("%7d %-16S %@11d %@11d %@11d %@7d %@9d\n", @running, @runnable, @asleep, @waits, @longest);
	setopt("aggsortpos", "0");
	trunceach(@worst, WAITS);
	if (ROWS)
		trunc(@worst, ROWS);
	printf("\n%7s %-16s %14s %3s %-23s %-23s %8s %8s\n", "TID", "COMM", "ATs", "CPU", "WOKEN_BY",
	    "HELD_BY", "HELDus", "WAITus");
	printa("%7d %-16S %7d.%06d %3s %-23S %-23S %8d %@8d\n", @worst);
}
