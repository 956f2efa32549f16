#!/usr/bin/env bash
# make install, uninstall and deb, into scratch folders; the man page; and completion.

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

run_make() {
	status=0
	env -u MAKEFLAGS make -sC "$TESTS/.." -o all BUILD="$BUILD" "$@" > stdout 2> stderr || status=$?
}

files_in() {
	(cd "$1" && find . ! -type d | sort)
}

stage="$PWD/a stage"
mkdir -p "$stage/opt/d/bin"
touch "$stage/opt/d/bin/other"
run_make install install-compat DESTDIR="$stage" PREFIX=/opt/d
check 'make install succeeds' test $status = 0
check 'it puts each file under DESTDIR and PREFIX' diff - <(files_in "$stage" | grep -v /dtracefs-) <<'END'
./opt/d/bin/dtracefs
./opt/d/bin/other
./opt/d/share/bash-completion/completions/dtracefs
./opt/d/share/man/man1/dtracefs.1
./usr/local/lib/libdtrace.a
./usr/sbin/dtrace
END
check 'each tool has a man page' diff <("$DTRACEFS" tools | sed 's/ .*/.8/; s/^/dtracefs-/') <(ls "$stage/opt/d/share/man/man8")
check 'dtrace leads to the installed program' test "$(readlink "$stage/usr/sbin/dtrace")" = /opt/d/bin/dtracefs

cp "$TESTS/../examples/sample.dat" .
installed=$stage/opt/d/bin/dtracefs
DTRACEFS=$installed run syscount --replay sample.dat -c
check 'the installed program has its tools' grep -qE '^read +[0-9]+' stdout

page=$stage/opt/d/share/man/man1/dtracefs.1
check 'the man page has no faults' diff /dev/null <(groff -man -ww -z "$page" 2>&1)
check 'it has every flag of --help' diff /dev/null <(comm -23 \
	<("$DTRACEFS" --help | sed '/^Examples/,$d' | grep -oP '(?<= )--?[a-zA-Z][a-z-]*' | sort -u) \
	<(sed 's/\\-/-/g' "$page" | grep -oP '(?<= )--?[a-zA-Z][a-z-]*' | sort -u))

# shellcheck source=mk/install/completion.bash
. "$stage/opt/d/share/bash-completion/completions/dtracefs"

# completes LINE TEXT REPLY...: TEXT is the end of the line that readline would replace.
completes() {
	COMP_LINE="dtracefs $1" COMP_POINT=$((${#1} + 9)) _dtracefs "$installed" "$2"
	diff <(printf '%s\n' "${@:3}") <(printf '%s\n' "${COMPREPLY[@]}")
}

check 'a tool is completed' completes execs execs execsnoop
check 'after "tools" too' completes 'tools tcpa' tcpa tcpaccept
check 'a flag' completes --em --em --emit-sh
check "a tool's flag" completes 'execsnoop --d' --d --duration
check "a tool's -n is no probe" completes 'opensnoop -n sys' sys ''
check 'a provider' completes '-qn sys' sys syscall: sysinfo:
check 'a module' completes '--replay sample.dat -n sdt:sc' sc sched:
check 'a function' completes '--replay sample.dat -n syscall::clon' clon clone3: clone:
check 'a name' completes '--replay sample.dat -n sdt:sched::sched_sw' sched_sw sched_switch
check 'in an open quote, which stays open' completes "--replay sample.dat -n 'BEGIN {} syscall::read:e" \
	'BEGIN {} syscall::read:e' 'BEGIN {} syscall::read:entry' 'BEGIN {} syscall::read:entry '

run_make uninstall DESTDIR="$stage" PREFIX=/opt/d
check 'make uninstall removes all that, and nothing else' test "$(files_in "$stage")" = ./opt/d/bin/other

run_make deb DEB_FOLDER="$PWD"
check 'make deb succeeds' test $status = 0
check 'the package names its libraries' grep -q 'libc6.*libelf1' <(dpkg-deb -f dtracefs_*.deb Depends)
check "its files are root's" diff /dev/null <(dpkg-deb -c dtracefs_*.deb | grep -v ' root/root ')
dpkg-deb -x dtracefs_*.deb package
check 'it has the pages and the completion' ls package/usr/share/{man/man1/dtracefs.1.gz,man/man8/dtracefs-dtruss.8.gz,doc/dtracefs/docs/tutorial.md} \
	package/usr/share/bash-completion/completions/dtracefs
DTRACEFS=package/usr/bin/dtracefs run -qn 'BEGIN { trace(ENOENT); exit(0); }'
expect_output 'its program runs, with the D library' 2
done_testing
