#!/usr/bin/env bash
# Addresses that are computed at run time, by each route. Every run is replayed too.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

INDEXES=$BUILD/workloads/indexes

count_errors() {
	grep -c 'invalid address' stderr
}

run_recorded -qn 'syscall::write:entry /arg0 == 900 && (long)arg2 < 64/ {
		printf("tested %d %d\n", arg2, *(uint8_t *)copyin(arg1 + arg2, 1)); }
	syscall::write:entry /arg0 == 900 && arg2 == 60/ {
		printf("masked %d\n", *(uint8_t *)copyin(arg1 + (arg2 & 0x18) * 2 + 1, 1)); }
	syscall::write:entry /arg0 == 903/ { printf("unmapped %d\n", ((long *)-8192)[arg2 & 15]); }
	pid$target:a.out:pick:entry { printf("picked %d\n", *(uint8_t *)copyin(arg0 + arg1 % 16, 1)); }' -c "$INDEXES arrays"
expect_lines 'a predicate bounds a window, whose either end may be unmapped' tested $'3 3\n60 60\n40 21\n14 78'
expect_lines 'so does a mask' masked 49
expect_lines 'at a probe in a program too' picked $'5\n8'
check "unmapped memory, the kernel's too, and an index outside the window are errors" test "$(count_errors)" = 4

if has 'an index with no bounds' 'hist triggers'; then
	run_recorded -qn 'syscall::write:entry /arg0 == 901/ { printf("sum %d\n", *(uint8_t *)copyin(arg1 + (int)arg2, 1)); }
		syscall::write:entry /arg0 == 901 && (int)arg2 < 0/ { printf("difference %d\n", *(uint8_t *)copyin(arg1 - (int)arg2, 1)); }
		syscall::write:entry /arg0 == 902/ { printf("word %s\n", copyinstr(*(uintptr_t *)copyin(arg1 + arg2 * sizeof(char *), sizeof(char *)))); }
		pid$target:a.out:pick:entry { printf("picked %d\n", *(uint8_t *)copyin(arg0 + 2 * arg1, 1)); }' -c "$INDEXES arrays"
	expect_lines 'a hist trigger adds an index, also one below 0' sum $'235\n100'
	expect_lines 'and subtracts one' difference 249
	expect_lines 'a pointer is followed from the sum' word $'two\none'
	expect_lines 'a companion adds for a probe in a program' picked $'10\n243'
	check 'a sum that is not mapped is an error' test "$(count_errors)" = 1
fi

needs "the kernel's structs" types curthread variables

cat > arrays.d <<'PROGRAM'
syscall::write:entry /arg0 == 903/ { printf("limit %d\n", curthread->signal->rlim[arg2].rlim_cur); }
syscall::lseek:entry /pid == $target && arg0 >= 40 && arg0 < 44/ {
	this->path = curthread->files->fd_array[arg0]->f_path;
	printf("file %d %s\n", cpu, stringof(this->path.dentry->d_name.name));
	this->queue = (struct rq *)((uintptr_t)&`runqueues + `__per_cpu_offset[cpu]);
	printf("queue %d %d\n", this->queue->cpu, this->queue->curr->pid == tid);
	this->task = (struct task_struct *)((char *)curthread->tasks.next->prev - offsetof(struct task_struct, tasks));
	printf("container %d\n", this->task->pid == pid);
}
END { printf("last %d\n", ((struct rq *)((uintptr_t)&`runqueues + `__per_cpu_offset[1]))->cpu); }
PROGRAM
cat > packets.d <<'PROGRAM'
inline struct iphdr *ip[struct sk_buff *skb] = (struct iphdr *)(skb->head + skb->network_header);
inline struct udphdr *udp[struct sk_buff *skb] = (struct udphdr *)(skb->head + skb->transport_header);

fbt::ip_rcv:entry {
	this->udp = (struct udphdr *)((char *)ip[args[0]] + ip[args[0]]->ihl * 4);
	printf("arrived %x %d %s %d\n", ntohs(((struct ethhdr *)(args[0]->head + args[0]->mac_header))->h_proto),
	    ip[args[0]]->ttl, inet_ntoa(&ip[args[0]]->daddr), ntohs(this->udp->dest));
}
fbt::skb_consume_udp:entry { printf("read %d %d %d\n", ip[args[1]]->ttl, ntohs(udp[args[1]]->dest), ntohs(udp[args[1]]->len)); }
PROGRAM

for without in '' hist; do
	flags=(${without:+-x "without=$without"})
	run_recorded "${flags[@]}" -qs arrays.d -c "$INDEXES arrays"
	expect_lines "an element of an array ${flags[*]}" limit 777
	expect_lines 'pointers from an element, and from a copy of a struct' file $'0 file0\n1 file1'
	expect_lines "each CPU's own variable" queue $'0 1\n1 1'
	expect_lines "a given CPU's" last 1
	expect_lines 'the struct that holds a member' container $'1\n1'
	check 'with no error' test ! -s stderr

	run_recorded "${flags[@]}" -qs packets.d -c "$INDEXES packets"
	expect_lines "the headers of a packet ${flags[*]}" arrived $'800 11 127.0.0.1 7301\n800 22 127.0.0.1 7302\n800 33 127.0.0.1 7303'
	expect_lines 'and those that lie before its data, which is long text' read $'11 7301 8008\n22 7302 8008\n33 7303 8008'
	check 'with no error or drop' test ! -s stderr
done

if has 'headers at a tracepoint and at a return' 'hist triggers'; then
	run_recorded -qn 'sdt:net::netif_receive_skb { this->skb = (struct sk_buff *)args->skbaddr;
			printf("event %d\n", ((struct iphdr *)(this->skb->head + this->skb->network_header))->ttl); }
		fbt::udp_rcv:entry { self->skb = args[0]; }
		fbt::udp_rcv:return { printf("saved %d\n", ((struct iphdr *)(self->skb->head + self->skb->network_header))->ttl); }
		fbt::udp_rcv:entry { self->udp = (struct udphdr *)(args[0]->head + args[0]->transport_header); }
		fbt::udp_rcv:return { printf("port %d\n", ntohs(self->udp->dest)); }' -c "$INDEXES packets"
	expect_lines "a header behind a tracepoint's field" event $'11\n22\n33'
	expect_lines 'behind a packet that was saved' saved $'11\n22\n33'
	expect_lines 'a header whose address was saved' port $'7301\n7302\n7303'
fi

run -n 'BEGIN { trace(((struct rq *)&`runqueues)->nr_running); }'
expect_error "a per-CPU variable is not read without a CPU's offset" 'per-CPU variable'

done_testing
