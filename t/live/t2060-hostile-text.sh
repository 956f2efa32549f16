#!/usr/bin/env bash
# Text from a script, a process's name or a path stays text, in a filter and in a kernel table.
# shellcheck disable=SC2016

# shellcheck source=t/live/safety.bash
. "$(dirname "$0")/safety.bash"

# Each is a program's path, and so its name, and a string in the script.
NAMES=('"||CPU>=0||"' "'||CPU>=0||'" "\"'||CPU>=0" $'\np:evil vfs_read' ')||(CPU>=0' '*' 'a#b' "a\\" ' if CPU<0' $'\n{ COMM: x, }')
LONG=$'x } hitcount: 99\n{ filename: forged'

for i in "${!NAMES[@]}"; do
	literal=$(printf %s "${NAMES[i]:0:15}" | od -An -v -to1 | tr -d '\n' | tr ' ' '\134')
	ln -s "$TASKS" "./${NAMES[i]}"
	cat <<- EOF
		syscall::lseek:entry /execname == "$literal"/ { @kernel$i = sum(arg1); }
		syscall::lseek:return /execname == "$literal" && errno == 9/ { vm[$i]++; }
		END { printa("name %@d", @kernel$i); printf(" %d\n", vm[$i]); }
	EOF
done > hostile.d
cat >> hostile.d << 'EOF'
sdt:sched::sched_process_exec /args->pid > 1/ { @paths[args->filename] = count(); }
END { printa("path %S %@d\n", @paths); }
syscall::open*:entry /execname == "head" && copyinstr(arg0) == "hostile.d"/ { printf("open %s\n", probefunc); }
EOF
ln -s "$TASKS" "./$LONG"

start 'BEGIN { }' -s hostile.d
has 'some of the text has reached the kernel' 'events for single calls' &&
	check 'some of the text has reached the kernel' grep -qF '||CPU>=0||' $TRACEFS/instances/*/events/*syscalls/*lseek/{filter,trigger}
for i in "${!NAMES[@]}"; do
	"./${NAMES[i]}" mark $((i + 1))
done
"./$LONG" mark 1000
"$TASKS" mark 2000
head -c 0 hostile.d
stop INT
expect_lines 'open* sees openat once, with the path in arg0' open open
expect_lines 'each name matches itself alone' name "$(seq -f '%g 1' ${#NAMES[@]})"
check 'every odd path is a key' test "$(grep -c '^path \./.* 1$' stdout)" -ge ${#NAMES[@]}
check 'a path cannot forge a row' test -z "$(grep '^path forged\|^path .* 99$' stdout)"
check 'it is a key too, or a counted drop' grep -q 'hitcount: 99\|1 aggregation drop' stdout stderr
check 'no command was injected' tracefs_is_clean

mkdir $'a b:0x1\np:evil vfs_read #'
cp "$BUILD/workloads/functions" a\ b*/
run -qn 'pid$target:a.out:tick:entry { n++; } END { printf("%d\n", n); }' -c "'$(echo a\ b*/functions)'"
expect_output 'a program with such a path can be probed' 200
check 'and injects nothing either' tracefs_is_clean

if walks_generated_code "another user's map of generated code"; then
	cp "$BUILD/workloads/stacks" .
	run -qn 'syscall::getsid:entry /execname == "stacks"/ { ustack(2); exit(0); }' -c 'unshare -m sh -c "
		mount -t tmpfs none /tmp && install -o 1234 /dev/null /tmp/perf-$$.map && exec ./stacks jit"'
	check "a map of generated code that is another user's is not believed" \
		test "$(grep -c 'stacks`generate' stdout) $(grep -c Generated stdout)" = '1 0'
fi

done_testing
