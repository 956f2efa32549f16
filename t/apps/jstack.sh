#!/usr/bin/env bash
# jstack() in Debian 12's JVM.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/../live/live.bash"

cp "$BUILD/apps/Kiln.class" .
touch go
# The guest's /tmp cannot be written. The map is made early, to be found while that one is there.
unshare -m sh -c 'mount -t tmpfs none /tmp && : > /tmp/perf-$$.map && exec "$@"' sh \
	/usr/lib/jvm/java-17-openjdk-amd64/bin/java -Xcomp -XX:CompileOnly=Kiln::fire \
	-XX:TieredStopAtLevel=1 -XX:+PreserveFramePointer \
	-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit Kiln > greeting &
java=$!
eventually grep -q ready greeting
start 'syscall::newfstatat:entry /pid == $target && copyinstr(arg1) == "go"/
	{ @[jstack(50)] = count(); printf("%s", seen++ ? "" : "seen\n"); }' -p $java -x syscallnames=linux
eventually grep -q seen stdout
rm go
wait
check 'compiled methods are named' grep -q '\[jit\]`.*Kiln.fire' stdout
check 'and the walk goes on through the interpreter' grep -q 'libjvm.so`JavaCalls::call_helper' stdout
done_testing
