#!/usr/bin/env bash
# -Z: probes in files that are loaded or generated after the run has begun.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/live.bash"

randomize_addresses
cp "$BUILD"/workloads/{shop,plugin.so,generator} .

needing 'events for single calls' 'USDT semaphores'
run_recorded -Z -c 'env ./shop ./plugin.so' -qs /dev/stdin <<'EOF'
pid$target:plugin.so:plugin:entry { printf("entry %d %A\n", arg0, ufunc(ucaller)); }
plugin$target:::forms, plugin$target:::for* { this->first = args[1]; }
plugin$target:::forms { printf("%s %s %d %d\n", probemod, probefunc, this->first, arg4); }
shop$target:::order-placed { printf("%s %d %s\n", execname, arg0, copyinstr(arg1)); }
EOF
expect_output 'a command waits while the probes of its new files are turned on' 'entry 2 shop`main
plugin.so plugin -7 -6
shop 1 tea
shop 3 tea'
check 'so nothing is said to be missing' test "$(grep -E '^enabled|missing|not traced' stderr)" = 'enabled 1, total 41'

needing 'events for single calls'
run -Z -c './generator plugin.so' -n 'plugin*:::forms { @[probemod] = sum(arg0); }'
expect_output 'a generated library' 'memfd:generated 2'
expect_message 'what may come is not counted as a match' 'matched 0 probes'

./generator plugin.so wait &
generator=$!
start "plugin$generator:::forms"' /!seen++/ { printf("fired %d\n", arg0); }' -Z
touch go
await stdout fired || kill $generator
rm go
stop KILL
wait
check 'a process that is not the command is not stopped, and the gap is named' \
	grep -q 'generated: 1 probe is on now.*first firings may be missing' stderr
expect_lines 'its probe fires' fired 2
check 'late probes are removed after a kill too' eventually tracefs_is_clean

# "plugin20001" could also be the provider "plugin2000" of init, which has children and never ends.
if has 'a pid that ends in another' ns_last_pid; then
	for flag in -q --follow; do
		echo 20000 > /proc/sys/kernel/ns_last_pid
		sleep 1000 &
		sleeper=$!
		start 'plugin$target:::forms { trace(1); }' -Z $flag -p $sleeper
		kill $sleeper
		check "a pid's last digits are not taken for another process ($flag)" eventually has_ended $tracer
		stop KILL 2> /dev/null
		check 'and nothing is said of one' test "$sleeper $(grep -c 'not traced' stderr)" = '20001 0'
	done
fi
done_testing
