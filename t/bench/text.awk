# Writes a model-written `trace` file with an Android trace's mix of events: eight in each round.
function event(text) {
	time += 1 + int(rand() * 40)
	printf "%16s-%-7d [%03d] d..2. %5d.%06d: %s\n", name, tid, cpu, 5000 + time / 1000000,
		time % 1000000, text
}

function switch_to(next_tid) {
	event(sprintf("sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 prev_state=S ==> " \
		"next_comm=worker%d next_pid=%d next_prio=120", name, tid, next_tid, next_tid))
	name = "worker" (tid = running[cpu] = next_tid)
}

function any_thread() {
	return 1000 + 8 * int(rand() * 50) + cpu
}

BEGIN {
	srand(1)
	for (round = 0; round < rounds; round++) {
		cpu = round % 8
		name = "worker" (tid = cpu in running ? running[cpu] : any_thread())
		woken = any_thread()
		event("tracing_mark_write: B|" tid "|Choreographer#doFrame " round)
		event(sprintf("sched_wakeup: comm=worker%d pid=%d prio=120 target_cpu=%03d", woken, woken, cpu))
		event("binder_transaction_received: transaction=" round)
		event("tracing_mark_write: E|" tid)
		switch_to(woken)
		event("cpu_idle: state=4294967295 cpu_id=" cpu)
		switch_to(any_thread())
		switch_to(any_thread())
	}
}
