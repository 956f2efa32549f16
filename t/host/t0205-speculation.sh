#!/usr/bin/env bash
# Speculative tracing.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

run -x nspec=2 -qn 'BEGIN { a = speculation(); b = speculation(); s = "first"; }
	BEGIN { speculate(a); printf("%s ", s); } BEGIN { speculate(b); printf("discarded "); }
	BEGIN { s = "second"; printf("plain "); } BEGIN { speculate(a); printf("%s ", s); }
	BEGIN { discard(b); commit(a); commit(b); } BEGIN { commit(a); } BEGIN { exit(0); }'
expect_output 'a commit prints what was held, once, as it was then' 'plain first second'

run -qn 'BEGIN { a = speculation(); b = speculation(); } BEGIN { speculate(b); n = 1; }
	BEGIN { discard(a); printf("%d %d %d %d", a, b, n, speculation()); exit(0); }'
expect_output 'without a buffer the clause ends, and a discard frees one' '1 0 0 1'
expect_message 'running out of buffers is counted' \
	': 1 failed speculation \(no speculative buffer available\)$'

run -x specsize=50 -qn 'BEGIN { a = speculation(); } BEGIN { speculate(a); trace(1); }
	BEGIN { speculate(a); trace(2); } BEGIN { speculate(a); trace(3); }
	BEGIN { commit(a); } BEGIN { exit(0); }'
expect_output 'specsize bounds a buffer' 12
expect_message 'a record past specsize is counted' ': 1 speculative drop$'

run -qn 'BEGIN { a = speculation(); z = 0; } BEGIN { speculate(a); trace(1); trace(1 / z); }
	BEGIN { printf("plain"); } BEGIN { commit(a); } BEGIN { exit(0); }'
expect_output 'a clause that faults holds nothing' plain

run -qn 'BEGIN { commit(2); } BEGIN { exit(0); }'
expect_message 'an id past nspec is a fault' 'illegal operation'

done_testing
