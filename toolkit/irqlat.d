#pragma tool summary Show the longest interrupts and softirqs, and what the latency tracers saw
#pragma tool flag -t ROWS:int=10 list this many of the longest
#pragma tool operand SECONDS:duration= stop after this long
#pragma tool note A softirq's time includes the interrupts that land on it. From a capture it also
#pragma tool note has each delay of timerlat's timer, the noise and the longest gap of each of
#pragma tool note osnoise's periods, and hwlat's pauses. For those, ATs is the time of the report.
#pragma tool note Overhead: two events for every interrupt.
#pragma D option anydefs

/* Any one source will do. With none, interrupts are asked for. Live, no tracer is started. */
inline int has_timerlat = IS_CAPTURE && hasprobe("sdt:ftrace::timerlat");
inline int has_osnoise = IS_CAPTURE && hasprobe("sdt:ftrace::osnoise");
inline int has_hwlat = IS_CAPTURE && hasprobe("sdt:ftrace::hwlat");
inline int has_tracer = has_timerlat || has_osnoise || has_hwlat;
inline int has_interrupts =
    !has_tracer || hasprobe("sdt:irq::*irq*_exit") || hasprobe("sdt:irq_vectors::*_exit");

/* By CPU, kind and number, since one handler may call another. Times are one more than they were. */
uint64_t began[int, string, int], timed;
string names[int, string, int];
this string kind, name;
this uint64_t began, took, total;

inline string kind = probemod == "irq_vectors" ? "vector" : probename[0] == 's' ? "soft" : "hard";
inline int number = argdefault(args->irq, argdefault(args->vec, argdefault(args->vector, 0)));
inline uint64_t at_s = this->began / 1000000000;
inline int and_us = this->began / 1000 % 1000000;

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

sdt:irq::irq_handler_entry, sdt:irq::softirq_entry, sdt:irq_vectors::*_entry
/has_interrupts/
{
	began[cpu, kind, number] = timestamp + 1;
	names[cpu, kind, number] = argdefault(args->name,
	    kind == "soft" ? softirq_string[number] : substr(probename, 0, rindex(probename, "_")));
}

sdt:irq::irq_handler_exit, sdt:irq::softirq_exit, sdt:irq_vectors::*_exit
/has_interrupts/
{
	if (began[cpu, kind, number]) {
		this->kind = kind;
		this->name = names[cpu, kind, number];
		this->began = began[cpu, kind, number] - 1;
		this->took = timestamp - this->began;
	}
	began[cpu, kind, number] = 0;
}

sdt:irq::irq_handler_exit, sdt:irq::softirq_exit, sdt:irq_vectors::*_exit
/has_interrupts && this->kind != ""/
{
	@longest[this->kind, this->name] = max(this->took);
	@total[this->kind, this->name] = sum(this->took);
	@count[this->kind, this->name] = count();
	@worst[at_s, and_us, cpu, this->kind, this->name] = max(this->took);
	if (++timed % 4096 == 0)
		trunc(@worst, ROWS);
}

sdt:ftrace::timerlat
/has_timerlat/
{
	this->name = args->context == 0 ? "irq" : args->context == 1 ? "thread" : "user";
	this->took = this->total = args->timer_latency;
}

sdt:ftrace::osnoise
/has_osnoise/
{
	this->name = "noise";
	this->took = args->max_sample * 1000;
	this->total = args->noise * 1000;
}

sdt:ftrace::hwlat
/has_hwlat/
{
	this->name = args->duration > args->outer_duration ? "inner" : "outer";
	this->took = this->total = (this->name == "inner" ? args->duration : args->outer_duration) * 1000;
}

sdt:ftrace::timerlat, sdt:ftrace::osnoise, sdt:ftrace::hwlat
/has_tracer/
{
	this->began = timestamp;
	@longest[probename, this->name] = max(this->took);
	@total[probename, this->name] = sum(this->total);
	@count[probename, this->name] = count();
	@worst[at_s, and_us, cpu, probename, this->name] = max(this->took);
	if (++timed % 4096 == 0)
		trunc(@worst, ROWS);
}

END
{
	printf("\n%-8s %-24s %12s %14s %9s\n", "KIND", "NAME", "MAXns", "TOTALns", "COUNT");
	printa("%-8s %-24S %@12d %@14d %@9d\n", @longest, @total, @count);
	trunc(@worst, ROWS);
	printf("\n%14s %3s %-8s %-24s %12s\n", "ATs", "CPU", "KIND", "NAME", "TIMEns");
	printa("%7d.%06d %3d %-8s %-24S %@12d\n", @worst);
}
