#!/usr/bin/env bash
# In BEGIN, END and tick clauses, fds[] and cwd are the tracer's own, and need no tracefs.
. "$(dirname "$0")/../lib.sh"

here=$(pwd -P)
read -r system mount < <(findmnt -nr -o FSTYPE,TARGET -T . | tail -n 1)

run -qn 'BEGIN {
	printf("%s\n%s\n%s\n", fds[7].fi_pathname, fds[7].fi_dirname, fds[7].fi_name);
	printf("%s %s %o\n", fds[7].fi_fs, fds[7].fi_mount, fds[7].fi_oflags & (O_ACCMODE | O_APPEND));
	exit(0);
}' 7>> 'a file'
expect_output 'an open file' "$here/a file
	$here
	a file
	${system%%.*} $mount 2001"

run -qn 'tick-10ms { printf("%s %s %s %s\n", cwd, root, fds[0].fi_fs, fds[0].fi_mount); exit(0); }' < <(:)
expect_output 'directories and a pipe, in a tick' "$here / pipefs <none>"

run -qn 'BEGIN {
	printf("%s %s %s ", fds[900].fi_name, fds[-1].fi_pathname, fds[900].fi_dirname);
	printf("%s %s %d\n", fds[900].fi_fs, fds[900].fi_mount, fds[900].fi_oflags);
	exit(0);
}'
expect_output 'descriptors that are not open' '<none> <none> <none> <none> <none> 0'

run -n 'BEGIN { trace(fds[0].fi_offset); }'
expect_error "a descriptor's offset is refused" 'fsinfo:::read and write have it'

done_testing
