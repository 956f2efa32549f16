#!/usr/bin/env bash
# Typed args[], structs, enums and variables of programs, from gcc and clang, optimized or not.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

TYPED=$BUILD/workloads/typed
randomize_addresses
far_from_the_top

# From a listing, writes a script that prints every value that is offered and is named for what it
# must be, and writes what that is. t0515 has those that are not offered.
write_script() {
	awk -v script=values.d -v truth=truth '
		$2 ~ /^pid/ {
			kind = $NF
			title = $4
			for (i = 5; i < NF; i++)
				title = title " " $i
			probe = title
			gsub(/[:<>, ]/, "?", probe)
			sub(/[^?]$/, "[&]", probe)
		}
		$1 !~ /^args/ || /cannot be read/ { next }
		{
			name = kind == "entry" ? $NF : $1 == "args[1]:" ? title : ""
			if (!match(name, /(is|minus|gives_)[0-9]+/))
				next
			value = substr(name, RSTART, RLENGTH)
			sub(/minus/, "-", value)
			sub(/is|gives_/, "", value)
			argument = substr($1, 1, length($1) - 1)
			printf "pid$target:a.out:%s:%s { printf(\"%s %s ", probe, kind, title, argument > script
			if ($2 == "struct") {
				printf "%%d %%d\\n\", %s.a, %s.b); }\n", argument, argument > script
				print title, argument, value, value + 1 > truth
			} else {
				printf "%%d\\n\", %s); }\n", argument > script
				print title, argument, value > truth
			}
		}' stdout
}

prints_the_truth() {
	diff <(sort truth) <(squeeze < stdout | sort) && [ "$status" = 0 ] && (($(wc -l < truth) >= $1))
}

runs_32_bits() {
	[ "$HOSTTYPE" != aarch64 ] && kernel_has '32-bit programs'
}

for program in "$TYPED"/*; do
	build=${program##*/}
	[[ $build != c32* ]] || given "$build" 'the kernel probes no 32-bit programs' runs_32_bits || continue
	run -c "$program" -lvn 'pid$target:a.out::entry, pid$target:a.out:*gives_*:return'
	write_script
	run -c "$program" -qs values.d
	check "$build: every value that is offered is right" prints_the_truth "$([[ $build = cc* ]] && echo 5 || echo 35)"
done

EXAMPLE='pid$target:a.out:serve:entry { printf("%s %s\n", stringof(args[0]->path), enumname(args[0]->state)); }'
for program in "$TYPED"/c-*; do
	run -c "$program" -qn "$EXAMPLE"
	expect_output "${program##*/}: a string and an enum behind an argument" '/teapot SHIPPED'
done

PROGRAM=$TYPED/c-gcc-O2
run_recorded -c "$PROGRAM" -qn '
	pid$target:a.out:serve:entry /args[0]->state == SHIPPED/ {
		this->request = args->request;
		printf("%d %d %d %d %d\n", this->request->urgent, this->request->change, this->request->cents,
		    this->request->detail.bytes[1], this->request->others[1]->id);
		printf("%s %d %s\n", this->request->customer->name, this->request->customer->port,
		    inet_ntoa(this->request->customer->address));
		this->copy = *this->request;
		printf("%d %s\n", this->copy.id, (char *)(void *)this->request->path + 1);
		print(this->request->customer);
	}
	pid$target:a.out:serve:return { printf("%d %d\n", args[1], args[0] == arg0); }'
check 'print() shows a struct' grep -q 'port = (uint16_t)8080' stdout
sed -i '/^  /d; /=/d' stdout
expect_output 'members of every kind, and the result' '1 -3 -250 3 7
	Grace 8080 192.0.2.1
	7 teapot
	7 1'

run_recorded -c "$PROGRAM" -qn '
	struct head { int id; char *path; };
	pid$target:a.out:serve:entry {
		printf("%d %d %d %d\n", ((struct request *)arg0)->id, ((struct pid`request *)arg0)->id,
		    ((struct a.out`request *)arg0)->id, ((userland struct head *)arg0)->id);
		printf("%s %s\n", ((userland struct head *)arg0)->path, ((customer_t *)&``regular)->name);
		printf("%d\n", ((struct request *)copyin(arg0, sizeof(struct request)))->change);
		printf("%d %s %d\n", sizeof(pid`customer_t), enumname((enum state)-1), a.out``LOST);
	}'
expect_output 'the spellings of a type' '7 7 7 7
	/teapot Ada
	-3
	18 LOST -1'

run_recorded -c "$PROGRAM" -qn '
	pid$target:a.out:serve:entry, pid$target:a.out:serve:return { printf("%s %d %s\n", probename, ``served, a.out``regular.name); }
	syscall::getppid:entry /pid == $target/ { printf("call %d %s\n", a.out``served, a.out``latest->path); }'
expect_output 'variables, in the program and at a system call' 'entry 40 Ada
	return 41 Ada
	call 41 /teapot'

run -c "$PROGRAM" -qn 'pid$target:a.out:serve:entry { printf("%d\n", args[0]->others[0]->id); }'
expect_message 'a null pointer is an error' 'invalid address \(0x0\)'

cp "$PROGRAM" shop
start 'pid*:shop:serve:entry { printf("%s %d\n", args[0]->path, shop``served); }' --library shop
./shop
./shop
stop INT
expect_output 'pid* reads each process where it was loaded' '/teapot 40
	/teapot 40'

if has 'a saved pointer' 'hist triggers'; then
	run -c "$PROGRAM" -qn 'pid$target:a.out:serve:entry { self->request = args[0]; }
		pid$target:a.out:serve:return { printf("%s\n", self->request->path); }'
	expect_output 'a saved pointer keeps its type' /teapot
fi

run -c "$TYPED/cc-gcc-O0" -qn 'pid$target:a.out:*gives_12:entry { printf("%s %d %d\n", args[0]->name, args[0]->b, args[2]->b); }
	pid$target:a.out:*pack*:entry { printf("%d %d\n", args[1], args[2]); }'
expect_output 'C++ has this, bases, references and packs' 'front 4 8
	51 52'

if given '32-bit pointers' 'the kernel probes no 32-bit programs' runs_32_bits; then
	for program in "$TYPED"/c32-*; do
		needing 'a kprobe beside a uprobe'
		run_recorded -c "$program" -qn 'pid$target:a.out:serve:entry {
			printf("%s %d %d %d\n", enumname(args[0]->state), args[0]->cents, ``served, ``latest->id); }'
		expect_output "${program##*/}: members and variables" 'SHIPPED -250 40 7'
	done
	run -c "$TYPED/c32-gcc-O2" -qn "$EXAMPLE"
	if [ "$HOSTTYPE" = arm ] || kernel_has 'hist triggers'; then
		expect_output 'a second 32-bit pointer' '/teapot SHIPPED'
	else
		expect_error 'a second 32-bit pointer needs hist triggers' 'hist'
	fi
fi

objcopy --only-keep-debug "$PROGRAM" hidden.debug
objcopy --strip-all --add-gnu-debuglink=hidden.debug "$PROGRAM" stripped
mkdir -p sysroot/any
mv hidden.debug sysroot/any
run -c ./stripped --sysroot sysroot -qn "$EXAMPLE"
expect_output 'a sysroot has the symbols and types of a stripped program' '/teapot SHIPPED'

# The debug file is in a folder that only the process can see.
mkfifo go
mkdir box
unshare -m sh -c 'mount -t tmpfs none box && cp stripped sysroot/any/hidden.debug box && exec box/stripped wait' < go &
contained=$!
exec {go}> go
is_running() { [ "$(< "/proc/$contained/comm")" = stripped ] && grep -q libc "/proc/$contained/maps"; }
eventually is_running || bail_out 'the program starts in its own namespace'
start "$EXAMPLE" -p $contained
echo >&"$go"
wait $tracer
sed -i 1d stdout
expect_output "a debug file is found under the process's own root" '/teapot SHIPPED'

check 'tracefs is left clean' tracefs_is_clean
done_testing
