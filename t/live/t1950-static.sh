#!/usr/bin/env bash
# The static build's pid probes. t/bare/ has it trace with nothing but busybox around it.
# shellcheck disable=SC2016

# shellcheck source=t/live/live.bash
. "$(dirname "$0")/live.bash"

STATIC=$BUILD/static/dtracefs

DTRACEFS=$STATIC run -c "$BUILD/workloads/functions" -qn 'pid$target::eight:entry { trace(arg7); }'
expect_output 'entry probes need no decoder' -8
DTRACEFS=$STATIC run -c "$BUILD/workloads/functions" -qn 'pid$target::eight:return { trace(arg1); }'
if [ "$HOSTTYPE" = aarch64 ]; then
	expect_output 'nor do return probes on arm64' 20
else
	expect_error 'return probes do, and say so' 'static build has no x86 decoder'
fi
done_testing
