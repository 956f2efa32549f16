#pragma tool summary Add up the time in each interrupt handler and softirq
#pragma tool operand SECONDS:duration= stop after this long
#pragma tool note A softirq's time includes the interrupts that land on it. On x86 the local timer
#pragma tool note and cross-calls have no handler here. Overhead: two events for every interrupt.

inline string kind = probename[0] == 's' ? "soft" : "hard";

BEGIN { printf("Tracing... Ctrl-C to end.\n"); }

sdt:irq::irq_handler_entry { names[cpu, kind] = args->name; }
sdt:irq::softirq_entry { names[cpu, kind] = softirq_string[args->vec]; }
sdt:irq::irq_handler_entry, sdt:irq::softirq_entry { began[cpu, kind] = timestamp; }

sdt:irq::irq_handler_exit, sdt:irq::softirq_exit
/began[cpu, kind]/
{
	this->took = timestamp - began[cpu, kind];
	this->name = names[cpu, kind];
	@total[kind, this->name] = sum(this->took);
	@longest[kind, this->name] = max(this->took);
	@calls[kind, this->name] = count();
	began[cpu, kind] = 0;
}

END
{
	normalize(@total, 1000);
	normalize(@longest, 1000);
	printf("%-4s %-24s %12s %10s %10s\n", "KIND", "NAME", "TOTALus", "MAXus", "COUNT");
	printa("%-4s %-24S %@12d %@10d %@10d\n", @total, @longest, @calls);
}
