#!/usr/bin/env bash
# bufpolicy=ring keeps the last records, and fill the first.

# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

# A record of one integer takes 24 bytes.
COUNTING='tick-1ms { printf("%d\n", ++n); @ = count(); } tick-1ms /n == 50/ { exit(0); }
	END { printa("end %@d\n", @); }'

run -x bufpolicy=ring -b 96 -qn "$COUNTING"
expect_output 'ring prints the last records before END, and aggregates all' $'48\n49\n50\nend 50'

run -x bufpolicy=fill -b 96 -qn "$COUNTING"
expect_output 'fill ends the run at the first record that does not fit' $'1\n2\n3\n4\nend 5'

run -x bufpolicy=ring -b 64 -qn 'BEGIN { s = speculation(); }
	tick-1ms { speculate(s); printf("%s\n", strjoin("n", lltostr(++n))); }
	tick-1ms /n == 9/ { commit(s); }
	tick-1ms /n == 9/ { exit(0); }'
expect_output 'a committed speculation goes into the ring' $'n8\nn9'

done_testing
