#!/usr/bin/env bash
# The pid provider.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/live.bash"

randomize_addresses
cp "$BUILD"/workloads/functions .

read -r branch jump end <<< "$(by_machine '3 1e 25' '4 18 20' '4 18 20' '6 20 24')"
needing 'a kprobe beside a uprobe'
run_recorded -c ./functions -qs /dev/stdin -n "pid\$target::leave:$jump { @[probefunc, probename] = count(); }" <<'EOF'
struct item { int id; char *name; struct item *next; };

pid$target:a.out:early:entry { printf("constructor\n"); }
pid$target::eight:entry { printf("arguments %d %d %d %d\n", arg0, arg5, arg6, (long)arg7); }
pid$target::eight:return { printf("result %d\n", arg1); }
pid$target::leave:return { printf("left at %x\n", arg0); }
pid$target::tick:entry, pid$target::recurse:entry,
pid$target::recurse:return { @[probefunc, probename] = count(); }
pid$target::take_item:entry
{
	this->first = (struct item *)copyin(arg0, sizeof(struct item));
	this->next = (struct item *)copyin((uintptr_t)this->first->next, sizeof(struct item));
	printf("item %d %s %A\n", this->next->id, copyinstr((uintptr_t)this->next->name),
	    ufunc(ucaller));
}
pid$target::take_text:entry { printf("text %d\n", strlen(copyinstr(arg0))); }
pid$target::take_zeros:entry
{ printf("zeros %d\n", ((struct item *)copyin(arg0, sizeof(struct item)))->id); }
pid$target:a.out:[lt][ow][ci]*:entry, pid$target:a.out:main:return { printf("%s\n", probefunc); }
EOF
# An older kernel cannot copy a string that ends near an unmapped page.
last=$'text 4\n' empty=$'text 0\n' unreadable=5
has 'strings at the end of memory' 'Linux 4.18' || last='' empty='' unreadable=7
expect_output 'arguments, results, exits, offsets, memory and threads' 'constructor
arguments 1 6 7 -8
result 20
twice
left at '"$branch"'
twice
left at '"$jump"'
left at '"$end"'
item 2 second functions`main
text 0
'"$last"'text 255
zeros 0
zeros 0
'"$empty"'main
leave '"$jump"' 2
tick entry 200
recurse entry 201
recurse return 201'
check 'each unreadable address is an error' test "$(grep -c 'invalid address' stderr)" = $unreadable
expect_message 'an instruction that cannot be probed is skipped' 'skipped .*locked:entry'

needing 'a kprobe beside a uprobe'
run -x strsize=2048 -c ./functions -qn 'pid$target::take_text:entry { printf("%d\n", strlen(copyinstr(arg0))); }
	pid$target::take_text:entry { this->other = copyinstr(arg1); }'
expect_output 'a large strsize is shared among the strings of one probe' "0
${last#text }${empty#text }"
expect_message 'and a string that is past its share is an error' 'were not captured'

if can_probe_debian 'an IFUNC'; then
	run_recorded -c ./functions -qn 'pid$target:libc:strlen:entry { self->mine = copyinstr(arg0) == "measure me"; }
		pid$target:libc:strlen:return /self->mine/ { printf("%s %d\n", probemod, arg1); }'
	expect_output 'an IFUNC' 'libc.so.6 10'
else
	run -c ./functions -n 'pid$target:libc:strlen:entry'
	expect_error 'Thumb code is refused' 'none of these can be probed: strlen:entry .*Thumb'
fi

run -c ./functions -qn 'pid$target::count_down:entry { printf("%s %d\n", probefunc, arg0); }
	pid$target:libc:memset:entry /(int)arg1 == 77/ { printf("%s %d\n", probefunc, arg2); }'
expect_output 'an entry fires once, though a loop or a vector instruction comes first' 'count_down 5
count_down 3
memset 3'

if given 'the first instructions of libm' 'they are those of x86-64' test "$HOSTTYPE" = x86_64; then
	run -c "$BUILD/workloads/vectors" -qn 'pid$target:a.out:vector_*:entry { printf("%s %d\n", probefunc, arg0); }'
	expect_output 'an entry moves past a copy from a vector register, and past FMA4' $'vector_bits 7\nvector_to_r9 8'
	run -c "$BUILD/workloads/vectors" -qn 'pid$target:a.out:vector_*:entry { printf("%s %d\n", probefunc, arg1); }'
	expect_output 'a pattern skips a function whose argument is gone by then' 'vector_to_r9 9'
	expect_message 'and counts it' 'skipped 1 of the functions that match.*vector_bits'
	run -c "$BUILD/workloads/vectors" -n 'pid$target:a.out:vector_to_r9:entry { trace(arg5); }'
	expect_error 'one that is named is refused' 'arguments of vector_to_r9: .* overwrites one of them'
fi

if has 'curthread, uregs and kernel variables' types; then
	idle='`init_task.pid'
	has 'variables at a pid probe' variables || idle=0
	run -c ./functions -qn "inline int IDLE = $idle;"'
		pid$target::eight:return
		{ printf("%s %d %d %d\n", curthread->comm, curthread->pid == tid, uregs[R_R0], IDLE); }'
	expect_output 'curthread, uregs and kernel variables' 'functions 1 20 0'
fi

if has 'saved pointers' 'hist triggers'; then
	run -c ./functions -qn 'struct item { int id; char *name; struct item *next; };
		pid$target::fill:entry { self->buffer = arg0; }
		pid$target::fill:return { printf("filled %s %d\n", copyinstr(self->buffer), arg1); }
		pid$target::take_item:entry { self->name = ((struct item *)copyin(arg0, sizeof(struct item)))->name; }
		syscall::mremap:entry /self->name/ { printf("later %s\n", copyinstr((uintptr_t)self->name)); }'
	expect_output 'saved pointers' $'later first\nfilled f1 10\nfilled f2 20'
fi
if has 'a plain load through a saved pointer' 'hist triggers'; then
	run -c ./functions -qn 'struct item { int id; char *name; struct item *next; };
		pid$target::take_item:entry { self->item = (struct item *)arg0; }
		pid$target::take_item:return
		{ printf("%d %d\n", self->item->id, *(int *)copyin((uintptr_t)self->item->next, 4)); }'
	expect_output 'a plain load through a saved pointer' '1 2'
	run -c ./functions -n 'pid$target::take_item:entry, fbt::vfs_read:entry { self->p = (int *)arg0; }
		pid$target::take_item:return { trace(*self->p); }'
	expect_error "is refused if that may be the kernel's" "a program's or the kernel's"
fi
if has 'too many saved pointers' 'hist triggers' && can_probe_debian 'too many saved pointers'; then
	run -c ./functions -n 'pid$target:libc:p*[!0-9]:entry { self->p = arg0; }
		pid$target:libc:p*[!0-9]:return { trace(copyinstr(self->p)); }'
	expect_error 'too many of them are refused' 'no more than 64 places'
fi

needing 'a kprobe beside a uprobe'
run_recorded -c ./functions -qn 'struct item { int id; char *name; struct item *next; };
	pid$target::take_item:entry
	{ printf("%d %d %s\n", *(int *)arg0, ((struct item *)arg0)->next->id, stringof(((struct item *)arg0)->next->name)); }
	pid$target::take_zeros:entry { printf("zeros %d\n", ((struct item *)arg0)->id); }'
expect_output 'a plain load reads the process' $'1 2 second\nzeros 0\nzeros 0\nzeros 0'
check 'and is an error where that has no memory' test "$(grep -c 'invalid address' stderr)" = 2

run -c ./functions -qn 'pid$target::take_list:entry { trace(*(long *)copyin(arg0, sizeof(long)) != 0); }'
expect_output 'a pointer to a long string is read, and not the string' 1

# The byte that tells a breakpoint from other instructions.
opcode() {
	local start
	start=$(awk '/functions$/ { sub(/-.*/, ""); print; exit }' "/proc/$1/maps")
	dd if="/proc/$1/mem" bs=1 count=1 skip=$((0x$start + 0x$2 + $(by_machine 0 3 3 1))) status=none | od -An -tx1
}

has_two_threads() {
	local threads=("/proc/$1/task"/*)
	[ ${#threads[@]} = 2 ]
}

./functions wait &
traced=$!
./functions wait &
other=$!
eventually has_two_threads $traced
eventually has_two_threads $other
tick=$(nm functions | awk '$3 == "tick" { print $1 }')
{
	until [ -e begun ]; do pause; done
	echo "$(opcode $traced "$tick") $(opcode $other "$tick")" > bytes
	touch go
} &
run -p $traced -wqn 'BEGIN { system("touch begun"); } pid$target::tick:entry { @ = count(); }'
touch begun
wait
expect_output 'a running process is traced, with its old and new threads' 200
check 'another process with the same file is not patched' grep -qP "^ ($(by_machine cc d4 e7 '90|00')) +(?!\\1)\\S+$" bytes

cp "$BUILD"/workloads/shop .
run -c ./shop -Fn 'pid$target:a.out:*Till??ring:entry, pid$target:a.out:*Till??ring:return
	{ trace((int)arg1); }'
awk '/Till/ { print $2, $3, $4 }' stdout > flow && mv flow stdout
expect_output 'C++ names are demangled' '-> store::Till::ring 1
<- store::Till::ring 10
-> store::Till::ring 2
-> store::Till::ring 3
<- store::Till::ring 30'
expect_message 'an exception passes a return probe' 'total 41'

run --library ./functions -c 'sh -c "./functions; ./functions"' -qn 'pid*:functions:eight:entry { @calls[probeprov] = count(); }
	pid*:functions:eight:return { @results[arg1] = count(); }'
expect_output 'pid* fires in each process that maps the file later' $'pid 2\n20 2'
if can_probe_debian "pid* and the tracer's own library"; then
	run -c true -qn 'pid*:libc:malloc:entry /pid == $pid/ { n++; } END { trace(n); }'
	expect_output 'but not in the tracer' 0
fi

if has 'one file under two overlays' 'module overlay'; then
	mkdir lower empty one two && cp functions lower
	for top in one two; do mount -t overlay -o lowerdir=lower:empty none $top; done
	run --library one/functions --library two/functions -c 'sh -c "one/functions; two/functions"' \
		-qn 'pid*:functions:eight:entry { @ = count(); }'
	umount one two
	expect_output 'one file under two overlays is probed once' 2
fi

run -c ./functions -x maxuprobes=100 -n 'pid$target:a.out::'
expect_error 'too many probes are refused' 'more than 100 uprobes'
run -c ./functions -n 'pid$target::copied:entry { trace(arg0); }'
expect_error "so are the arguments of a compiler's copy" 'cannot read the arguments of copied.isra.0'
check 'no uprobe is left' test -z "$(cat /sys/kernel/tracing/uprobe_events)"
done_testing
