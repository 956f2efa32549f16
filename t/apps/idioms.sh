#!/usr/bin/env bash
# The ways in which DTrace's tutorials use pid and USDT probes, on a server that is running.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/../live/live.bash"

cp "$BUILD/apps/desk" .

run -q -c ./desk -n 'desk$target:::session-start, desk$target:::turn
	{ printf("probe %s:%s %s = %d\n", probemod, probefunc, probename, arg0); }' <<< one
expect_lines 'a program that was built by the usual recipe' probe 'desk:main session-start = 7
desk:main turn = 0'

mkfifo queries
./desk < queries > greeting 2> answers &
server=$!
exec 3> queries
eventually grep -q ready greeting

# serve PROGRAM [FLAG]...: traces two queries.
serve() {
	start "$@"
	printf 'tea\nend %d\n' $((++round)) >&3
	eventually grep -q "end $round" answers
	eventually grep -q '^0 ' "/proc/$server/syscall"
	stop INT
	sed -i -E 's/\+0x[0-9a-f]+$//; /^ *libc.so.6`_/d' stdout
}
round=0

serve 'desk*:::query-done { @text[copyinstr(arg1)] = count(); }
	desk*:desk:answer_*:query-done { @length["length"] = sum(arg0); }
	plockstat*:::mutex-acquire /pid == $target/ { @locks[usym(arg0)] = count(); }
	pid$target:desk::entry { @calls[probefunc] = count(); }
	pid$target:libc:malloc:entry /arg0 == 77/ { @sizes[ufunc(ucaller)] = sum(arg0); }
	pid$target:libc:strlen:entry /copyinstr(arg0) == "tea\n"/ { @measured[probefunc] = count(); }
	pid$target:libc:*mutex_trylock:entry { @stacks[ustack(3)] = count(); }
	syscall::write*:entry /execname == "desk"/ { @writes[probefunc, ustack(1)] = count(); }' \
	-p $server
expect_output 'counts by query, lock, function and stack' 'end 1 1
tea 1
length 8
desk`lock 2
answer_query 2
say 2
desk`answer_query 154
strlen 1
libc.so.6`pthread_mutex_trylock
desk`say
desk`answer_query
2
write
libc.so.6`write
2'

serve "pid$server:a.out:say:entry"'{trace(copyinstr(arg1));ustack(3);}'
expect_output 'a message and its stack' 'tea
desk`say
desk`answer_query
desk`main
end 2
desk`say
desk`answer_query
desk`main'

serve 'pid$1:a.out::entry { self->began = vtimestamp; }
	pid$1:a.out::return /self->began/ { @[probefunc] = sum(vtimestamp - self->began); self->began = 0; }' \
	$server
check 'time on a CPU by function' grep -qE '^ *say +[1-9][0-9]*$' stdout

"$DTRACEFS" -F -n "pid$server:a.out::entry,pid$server:a.out::return{}" -p $server > flow 2> stderr 3>&- &
eventually grep -q matched stderr
echo last >&3
exec 3>&-
wait
awk '/->|<-/ { print $2, $3 } $3 == "main" { exit }' flow > stdout
expect_output 'the flow of calls, to the end of main()' '-> answer_query
-> say
<- say
<- answer_query
<- main'
done_testing
