#!/usr/bin/env bash
# Lockdown is named as the cause. It lasts until the next boot, and hides tracefs from the harness.
# shellcheck disable=SC2016

# shellcheck source=t/live/safety.bash
. "$(dirname "$0")/safety.bash"

needs lockdown lockdown

SECURITY=/sys/kernel/security

before=$(tracefs_state)
mount -t securityfs securityfs $SECURITY
echo integrity > $SECURITY/lockdown
run -qn "$COUNT" -c "$TASKS marks 30"
expect_output 'the integrity level allows tracing' 30
check 'tracefs is as it was' tracefs_is "$before"

echo confidentiality > $SECURITY/lockdown
run -n "$COUNT"
expect_error 'the confidentiality level is named' 'kernel is in lockdown'
umount $SECURITY
run doctor
expect_error 'by doctor too, and without securityfs' 'kernel is in lockdown'
run -n 'BEGIN { trace(curthread); }'
expect_error 'and where it hides kernel memory' 'kernel is in lockdown'

done_testing
