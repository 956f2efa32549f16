#!/usr/bin/env bash
# --top and the progress of a replay, on the screen of a private tmux server.
# shellcheck disable=SC2016 # for awk, and for the shell in the terminal
# shellcheck source=t/host/views.bash
. "$(dirname "$0")/views.bash"

terminal() {
	LC_ALL=C.UTF-8 tmux -u -f /dev/null -S "$SCRATCH/socket" "$@"
}
trap 'terminal kill-server; rm -rf "$SCRATCH"' EXIT

# enter PROGRAM [WORD]...: types a command that runs the program. $PREFIX comes before it.
enter() {
	printf '%s\n' "$1" > program.d
	shift
	terminal send-keys "clear; ${PREFIX-} dtracefs -qs program.d $*; echo status \$?" Enter
}

press() {
	terminal send-keys "$@"
}

# Each pattern matches a line, in this order.
is_on_screen() {
	local IFS=$'\n'
	terminal capture-pane -p > stdout
	PATTERNS=$* perl -0ne 'for $p (split /\n/, $ENV{PATTERNS}) { /$p/gm or exit 1 }' stdout
}

# shows NAME PATTERN...
shows() {
	check "$1" wait_for is_on_screen "${@:2}"
}

is_restored() {
	rm -f modes
	press 'stty -g > modes' Enter
	wait_for test -s modes && cmp modes first_modes &&
		[ "$(terminal display -p '#{alternate_on} #{cursor_flag}')" = '0 1' ]
}

quit() {
	press q
	wait_for is_on_screen '^status 0'
}

mkdir bin
ln -s "$DTRACEFS" bin/dtracefs
ln -s "$SAMPLE" sample.dat
unset NO_COLOR
terminal new-session -d -x 80 -y 24 \
	"PATH='$SCRATCH/bin:$PATH' PS1='$ ' HISTFILE= TERM=screen exec bash --norc --noediting"
press 'stty -g > first_modes' Enter

enter 'syscall:::entry { @calls[execname, probefunc] = count(); }'"$READS"' { @sizes[execname] = quantize(arg2); }
	END { printf("the end\n"); }' --top --replay sample.dat
shows 'a replay stays open on its totals' '^dtracefs  program.d' '^ended 0.133s  cumulative' \
	'^VM: \S+ events/s  drops: 0  errors: 0' '^execname +probefunc +MEAN/s +▼TOTAL' \
	'^reader +read +1575 +210' '^writer +write +750 +100' '─ output ─' '^the end'
press '>'
shows 'it sorts by a key' '^execname▲' '^reader +read' '^reader +exit_group' '^sample'
press I
shows 'and the other way' '^execname▼' '^writer ' '^writer '
press / E X I T _ Enter
shows 'it filters' '^reader +exit_group' '^Filter: EXIT_ .* 1/2'
press Escape
shows 'and shows all again' '^writer +write'
press Tab
shows 'a distribution has percentiles, bars and a heat map' '^reader +1575 +210 +<2Ki +<4Ki' \
	'^ +2Ki \|(█){18} +60 p99 +\| +(░|▒|▓|█)' '^ +1Ki \|(█){15} +50 p50' '^ +64 \|(█){3} +10 '
press '?'
shows 'there is help' 'Press any key'
press x
terminal resize-window -x 100 -y 30
shows 'it resizes' '^.{95} 1/1$'
terminal resize-window -x 20 -y 5
shows 'down to nothing' '^Too small'
terminal resize-window -x 80 -y 24
press C-z
shows 'Ctrl-Z stops it' 'Stopped'
check 'and gives the terminal back' is_restored
press 'fg; echo status $?' Enter
shows 'fg takes it again' '^dtracefs  program.d' '^reader +1575 +210'
check 'q ends it' quit
check 'and restores the terminal' is_restored

enter 'syscall:::entry /0/ { trace(0); } tick-1ms { @n = sum(++i); @mean = avg(i); }' \
	--top --replay sample.dat -x viewrate=10ms
shows 'a replay is read to its end' '^ended' '^ +\S+ +8911 '
press 0 c
shows 'it seeks to the start' '^paused 0.010s of 0.133s  interval of 10ms' '^ +5500 +55 '
press Right Right Left
shows 'it steps' '^paused 0.020s' 'from 8.041590 to 8.051591' '^ +15.5k +210 '
press Tab
shows 'an average is exact for the interval and overall' 'LATEST +OVERALL' '^ +15 +10 '
press 5
shows 'it seeks to the middle' '^paused 0.080s'
press Space
shows 'and plays on from there' '^ended 0.133s'
quit

enter 'BEGIN { @[10] = count(); @[-9] = count(); @[9] = count(); @[-10] = count(); exit(0); }' --top
shows 'keys that are numbers sort as numbers' '^ *-10 ' '^ *-9 ' '^ *9 ' '^ *10 '
quit

enter "$READS"' { printf("read %d\n", ++n); }' --top --replay sample.dat
shows 'with no aggregation, the output has the screen' '^ended' '^read 192$' '^read 210$'
press PageUp Up
shows 'and scrolls' '─\sread 172$' '^read 190\s\? help'
press Home Down
shows 'to its start' '─\sread 2$'
quit

enter "$STACKS" --top --replay stacks.txt
shows 'a stack shows its innermost frame' '^\+ vmlinux.wake_up +sh .* 2 .*\s\+ vmlinux.wake_up +sh .* 1 '
press Down Enter
shows 'and folds open' '^\+ vmlinux.wake_up' '^- vmlinux.wake_up.*\s +vmlinux.tty_write\s +vmlinux.vfs_write'
quit

enter "BEGIN { @[$HOSTILE] = count(); printf(\"%s\\n\", $HOSTILE); trace(0); } BEGIN { trace(1 / (cpu - cpu)); }
	tick-10ms { @[\"tick\"] = count(); clear(@); }" --top -x viewrate=100ms
shows 'a live run has rates, and hostile text stays text' '^live' 'errors: 1' '^tick +100 +\d\d+  (▁|▂|▃|▄|▅|▆|▇|█)+' \
	'^\\033\[31m<b>&\]\]>"\\\\;\\n\\377é' '^\\033\[31m<b>' '^\\377é' divide-by-zero
press Space
shows 'it pauses' '^paused'
press C-c
shows 'Ctrl-C ends it, and leaves its messages' divide-by-zero '^status 0'
check 'and the terminal' is_restored

press 'ulimit -c 0' Enter
for case in 'TERM 0' 'QUIT 0' 'ABRT 134' 'USR1 138'; do
	signal=${case% *}
	PREFIX="sh -c 'echo \$\$ > pid; exec \"\$@\"' -" enter 'tick-1s { @ = count(); }' --top
	wait_for is_on_screen '^live'
	kill "-$signal" "$(cat pid)"
	shows "SIG$signal ends it" "^status ${case#* }"
	check "SIG$signal restores the terminal" is_restored
done

colour_count() {
	terminal capture-pane -pe | grep -cE $'\033''\[([0-9]+;)*[34][0-7][;m]'
}
for case in 'NO_COLOR=1 0' 'NO_COLOR= 1' 'TERM=vt100 0'; do
	PREFIX=${case% *} enter "$READS"' { @ = quantize(arg2); }' --top --replay sample.dat
	wait_for is_on_screen '^ended' '2Ki'
	check "colour with ${case% *}" test $(($(colour_count) > 0)) = "${case#* }"
	quit
done
PREFIX=TERM=vt100 enter 'BEGIN { @["é"] = quantize(1); exit(0); }' --top
shows 'a vt100 gets ASCII' '^\\303\\251 ' '^ +1 \|@+ +1 p50 p99\|#'
quit

enter "int i; syscall:::entry /0/ { trace(0); }
	tick-200us /i < 100000/ { $(printf '@[i] = sum(i); i++; %.0s' {1..200}) }" --top --replay sample.dat
shows '100,000 keys are listed' '^ended' '^ *99999 ' ' 1/100000'
press End PageUp
shows 'and scroll' '^ +18 ' ' 99982/100000'
quit

PREFIX=TERM=dumb enter 'BEGIN { @ = count(); exit(0); }' --top
shows 'a terminal with no cursor gets plain text' '^total of' '^status 0'

replay 'syscall:::entry /0/ { trace(0); } tick-1ms { @n = count(); } BEGIN { printf("first\n"); }' --top -x viewrate=50ms
expect_text 'so does a pipe, for each interval' 'first
at 0.05s
1000 50
at 0.1s
1000 100
total of
998 133' awk '/^(first|at|total| +[0-9])/ { NF = NF > 2 ? 2 : NF; print }' stdout

replay 'syscall:::entry /0/ { trace(0); } tick-50ms { @n = count(); }' --top -x viewrate=1us
check 'an interval is printed though a long silence follows it' grep -qE '^ +1M +2 ' stdout

mkfifo stalled
exec 3<> stalled
"$DTRACEFS" --top -x viewrate=1ms -o log -qn 'tick-1ms { @[i++ % 20] = count(); }
	tick-1ms /i == 500/ { printf("done\n"); exit(0); }' > stalled &
check 'tracing goes on while nothing reads the view' wait_for grep -q '^done' log
check 'which is still waiting' kill -0 $!
grep -qm 1 '^total of' <&3
wait $!

exec 3>&-

"$DTRACEFS" --top --heatmap long.svg -x viewrate=20ms -x aggsize=8k -wqn 'tick-1ms { @ = quantize(1); }
	tick-1ms { printf("line %400d\n", ++i); } tick-1ms /i == 1000/ { system("touch far"); }
	tick-1ms /i == 500/ { system("sleep 0.3"); }' \
	> stalled 2> stderr &
tracer=$!
{
	wait_for test -e far
	cat > stdout &
	wait_for grep -q ' since ' stdout
	kill $tracer
	wait $!
} < stalled
wait $tracer
check 'a view that is far behind gets one long interval' grep -qE '^at \S+  since ' stdout
expect_text 'whose rate is right' 1000 awk '/ since /{ getline; getline; getline; print $1; exit }' stdout
check 'and whose history is not made up' grep -qF '??' stdout
events=$(sed -nE 's/.*>([0-9]+) events<.*/\1/p' long.svg)
expect_text 'the heat map has each event in a cell of its time' "$events 0" awk -F '<title>|s to |s, values .*: |</title>' \
	'/"cell"/ { sum += $4; wrong += $4 > ($3 - $2) * 1000 + 1 } END { print sum, wrong }' long.svg
expect_text 'lines that were left out are counted' "$events" \
	awk '/^line/ { n++ } FILENAME == "stderr" && /lines of output/ { n += $2 } END { print n }' stdout stderr

"$BUILD/helpers/write_dat" -p 10 > long.dat
terminal pipe-pane "cat > '$SCRATCH/typescript'"
enter 'BEGIN { system("sleep 0.6"); } sdt::: { @ = count(); }' -w --replay long.dat
shows 'progress is wiped before the results' '\A\s+\d+\s+status 0'
check 'a slow replay shows progress' wait_for grep -qE 'dtracefs: +[1-9][0-9]% \[#+ *\] [0-9]+ records' typescript
replay 'BEGIN { system("sleep 0.6"); } sdt::: { @ = count(); }' -w
check 'but only on a terminal' test ! -s stderr

mkfifo late
enter 'sdt::: { @ = count(); }' --replay - '< late'
{ yes "$(head -n 1 stacks.txt)" | head -n 5000; sleep 0.6; } > late
shows 'so is that of parsing text' '\A\s+5000\s+status 0'
check 'which a slow capture shows' wait_for grep -qE 'dtracefs: parsing +[0-9]+% .* bytes' typescript

done_testing
