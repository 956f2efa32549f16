#!/usr/bin/env bash
# The static probes of Debian 12's Python, PHP, Ruby and JVM, as in docs/applications.md.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/../live/live.bash"

jvm=/usr/lib/jvm/java-17-openjdk-amd64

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
done_testing
