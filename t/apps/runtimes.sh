#!/usr/bin/env bash
# The static probes of Debian 12's own packages: python3, php8.2-cli, ruby3.1,
# openjdk-17-jre-headless and postgresql-15. These are the examples in docs/applications.md.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/../live/live.bash"

jvm=/usr/lib/jvm/java-17-openjdk-amd64
postgres=/usr/lib/postgresql/15/bin

printf 'def mine(): pass\nfor i in range(10): mine()\n' > calls.py
run -c '/usr/bin/python3 calls.py' -qn 'python$target:::function-return
	/copyinstr(arg1) == "mine"/ { @[copyinstr(arg1)] = count(); }'
expect_output Python 'mine 10'

echo '<?php function mine() {} for ($i = 0; $i < 10; $i++) mine();' > calls.php
USE_ZEND_DTRACE=1 run -c 'php8.2 -n calls.php' \
	-qn 'php$target:::function-entry { @[copyinstr(arg0)] = count(); }'
expect_output PHP 'main 1
mine 10'

echo 'def mine; end; 10.times { mine }' > calls.rb
run -c 'ruby3.1 --disable-gems -e "TracePoint.new {}.enable; load %q(calls.rb)"' \
	-qn 'ruby$target:::method-entry /copyinstr(arg1) == "mine"/
	{ @[copyinstr(arg0), copyinstr(arg1)] = count(); }'
expect_output Ruby 'Object mine 10'

run -Z -c "$jvm/bin/java -Xshare:auto -version" \
	-qn 'hotspot$target:::class-loaded /copyinstr(arg0, arg1) == "java/lang/String"/
	{ @[copyinstr(arg0, arg1)] = count(); }'
expect_output HotSpot 'java/lang/String 1'

touch go
$jvm/bin/java -Xcomp -XX:CompileOnly=Kiln::fire -XX:TieredStopAtLevel=1 -XX:+PreserveFramePointer \
	-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -cp "$BUILD/apps" Kiln > greeting &
java=$!
eventually grep -q ready greeting
start 'syscall::*stat*:entry /pid == $target/ { @[jstack()] = count(); }
	syscall::*stat*:entry /pid == $target && !seen++/ { printf("seen\n"); }' -p $java
eventually grep -q seen stdout
rm go
wait
rm -f "/tmp/perf-$java.map"
check 'jstack names compiled Java methods' grep -q '\[jit\]`.*Kiln.fire' stdout

as_postgres=(setpriv --reuid=postgres --regid=postgres --clear-groups)
chown postgres .
"${as_postgres[@]}" $postgres/initdb --no-sync -A trust data > log 2>&1
"${as_postgres[@]}" $postgres/pg_ctl -D data -l server.log -t 200 \
	-o "-c listen_addresses= -k $PWD" start >> log
run -c "$postgres/psql -h $PWD -U postgres -o /dev/null -c 'select 6 * 7'" \
	-qn 'postgresql*:::query-start { printf("%s %s\n", execname, copyinstr(arg0)); }'
expect_output 'PostgreSQL, in a backend that starts later' 'postgres select 6 * 7'
"${as_postgres[@]}" $postgres/pg_ctl -D data -m immediate stop >> log
done_testing
