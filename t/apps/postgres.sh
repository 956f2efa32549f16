#!/usr/bin/env bash
# The static probes of Debian 12's PostgreSQL, as in docs/applications.md.
# shellcheck disable=SC2016 # dollars and backquotes here are D
. "$(dirname "$0")/../live/live.bash"

postgres=/usr/lib/postgresql/15/bin
as_postgres=(setpriv --reuid=postgres --regid=postgres --clear-groups)

tar -xf "$BUILD/apps/cluster.tar"
chown -R postgres .
"${as_postgres[@]}" $postgres/pg_ctl -D data -l server.log -t 200 \
	-o "-c listen_addresses= -k $PWD" start > log
run -c "$postgres/psql -h $PWD -U postgres -o /dev/null -c 'select 6 * 7'" \
	-qn 'postgresql*:::query-start { printf("%s %s\n", execname, copyinstr(arg0)); }'
expect_output 'a backend that starts later' 'postgres select 6 * 7'
"${as_postgres[@]}" $postgres/pg_ctl -D data -m immediate stop >> log
done_testing
