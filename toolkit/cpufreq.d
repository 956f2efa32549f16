#pragma tool summary Add up the time of each CPU at each frequency and in each idle state
#pragma tool operand SECONDS:duration= stop after this long
#pragma tool note The kernel reports only changes, so a CPU's time counts from its first. Time at
#pragma tool note a frequency includes idle time. States are cpuidle's, and "busy" is the rest.
#pragma tool note Overhead: two events each time that a CPU goes idle.
#pragma D option lookback
#pragma D option aggsortkey

enum { BUSY = -1, MOST_CPUS = 8192 };

/* Either event will do. With neither, the first is asked for. */
inline int has_idle = hasprobe("sdt:power::cpu_idle");
inline int has_frequency = hasprobe("sdt:power::cpu_frequency") || !has_idle;

/* By CPU. The times are one more than they were, since they may be 0. */
uint64_t started, changes, tuned[int], entered[int];
int64_t kilohertz[int], state[int];
this int processor;
this int64_t next;

inline int processor = this->processor;
inline uint64_t since[uint64_t then] = timestamp - (then - 1 > started ? then - 1 : started);
inline string state_name = state[processor] == BUSY ? "busy" : lltostr(state[processor]);

BEGIN
{
	started = timestamp;
	printf("Tracing... Ctrl-C to end.\n");
}

/* One CPU may set the frequency of another. */
sdt:power::cpu_frequency /has_frequency/ { this->processor = args->cpu_id; this->next = args->state; }
sdt:power::cpu_idle /has_idle/ { this->processor = args->cpu_id; this->next = (int)args->state; }

sdt:power::cpu_frequency
/has_frequency/
{
	if (tuned[processor])
		@at_frequency[processor, kilohertz[processor]] = sum(since[tuned[processor]]);
	@settings[processor, this->next] = count();
	tuned[processor] = timestamp + 1;
	kilohertz[processor] = this->next;
	changes++;
}

sdt:power::cpu_idle
/has_idle/
{
	if (entered[processor])
		@in_state[processor, state_name] = sum(since[entered[processor]]);
	entered[processor] = timestamp + 1;
	state[processor] = this->next;
	@entries[processor, state_name] = count();
}

/* Each CPU has been in its last state until now. */
END
/processor < MOST_CPUS/
{
	if (tuned[processor])
		@at_frequency[processor, kilohertz[processor]] = sum(since[tuned[processor]]);
	if (entered[processor])
		@in_state[processor, state_name] = sum(since[entered[processor]]);
	this->processor++;
	repeat();
}

END /has_frequency && !changes/ { printf("No CPU changed its frequency, so none is known.\n"); }

END
/changes/
{
	normalize(@at_frequency, 1000);
	printf("\n%3s %9s %12s %8s\n", "CPU", "FREQkHz", "TIMEus", "ENTERED");
	printa("%3d %9d %@12d %@8d\n", @at_frequency, @settings);
}

END
/has_idle/
{
	normalize(@in_state, 1000);
	printf("\n%3s %9s %12s %8s\n", "CPU", "STATE", "TIMEus", "ENTERED");
	printa("%3d %9s %@12d %@8d\n", @in_state, @entries);
}
