#!/usr/bin/env bash
# One or two ordinary programs for each provider, and five tools.
. "$(dirname "$0")/ordinary.bash"

check_ordinary_programs ''
done_testing
