#!/usr/bin/env bash
# The common tools answer from an incident's recording as they do live. t/long/t0928 has the others.
# shellcheck disable=SC2016

# shellcheck source=t/live/incident.bash
. "$(dirname "$0")/incident.bash"

watch incident --record incident.dat
beside execsnoop -c chores
beside opensnoop -ceg -n chores
beside iosnoop -e -d vda
beside tcpconnect -n network
beside errinfo -n chores
beside runqlat -n chores 9999
beside offcputime -n chores
# The snapshot is taken between two runs of the same work.
during bash -c '"$0" files; kill -USR1 $2; while kill -0 $2 && ! grep -q snapshot incident.err; do sleep 0.3; done
	"$0" files; "$0" disk; "$1" ipv4; exec "$0" nap 5 "$(printf %600s x | tr " " x)"' \
	"$CHORES" "$BUILD/workloads/network" "${tracers[incident]}"
extract incident '{ print $1 }'
expect_output 'the recorder prints only that it has begun' Recording...

agrees execsnoop 1 'chores nap 5 x+\.\.\.$'
agrees opensnoop 1 " -1 +2 $PWD +missing .*chores files"
agrees iosnoop 1 'vda .* R +3136 +4096 +chores'
agrees tcpconnect 1 '127.0.0.1 +7104 127.0.0.2 +7999'
agrees errinfo 1 'chores +kill +3 '
agrees runqlat "$(total_from 0) END { print total }" '^[1-9][0-9]*$'
find_nap_functions
agrees offcputime "/\`$NAP\\+/ { is_nap = 1 } is_nap && \$1 == \"chores\" { print \"nap\", (\$2 > 100000); is_nap = 0 }" 'nap 1'

ask syscount -cp $worker
check 'a tool can pick any process' grep -qE '^getpgid +1$' stdout
calls='syscall::getpgid:entry /execname == "chores" && args->pid == 0/ { @[uid, curpsinfo->pr_fname] = count(); }'
kernel_has 'events for single calls' || calls=${calls/args->pid/arg0}
ask -qn "$calls"
expect_output "a user's script has every call, though a snapshot was saved meanwhile" '0 chores 80'
run -qn "$calls" --replay incident.dat.1
expect_output 'and the snapshot has those before it' '0 chores 40'
check 'trace-cmd opens that' grep -q chores <(trace-cmd report -i incident.dat.1)

ask dtruss -s
expect_error 'a flag that was not recorded for is refused' 'lacks the user stack'
ask dtruss -fp $worker
expect_error 'and so are the descendants of a process' 'lacks the descendants'
ask funccount 'tcp_*'
expect_error 'and a pattern of which it has only a part' 'has only some of fbt::tcp_\*:entry'
ask -qn 'fbt::tcp_*:entry { @ = count(); }'
expect_message "a user's script is warned of that" 'has only some of fbt::tcp_\*:entry'

run info incident.dat
sed -n '/^Tools that it can answer/,/^$/p' stdout | tr ' ' '\n' | grep -x '[a-z]*' | grep -vxE 'that|it|can|' > answered
sed -n 's/^dtracefs: left out \([a-z]*\): .*/\1/p' incident.err > left-out
(cd "$TESTS/../toolkit" && grep -LE 'no-incident$|operand [A-Z]*:[a-z]* ' -- *.d) | sed 's/\.d$//' > expected
check 'info lists each tool that was not said to be left out' \
	diff <(grep -vxFf left-out expected) <(grep -xFf expected answered)
done_testing
