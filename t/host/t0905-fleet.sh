#!/usr/bin/env bash
# The systemd unit and the queries of docs/views.md, as systemd and Prometheus read them.
# shellcheck source=t/host/views.bash
. "$(dirname "$0")/views.bash"

manual() {
	sed -n "$1 s/^    //p" "$TESTS/../docs/views.md"
}

manual '/\[Unit\]/,/WantedBy/' | sed "s|/usr/local/bin/dtracefs|$DTRACEFS|" > dtracefs@.service
check 'the unit runs the tracer' grep -q "^ExecStart=$DTRACEFS " dtracefs@.service
expect_text 'and systemd has nothing to say of it' 0 \
	sh -c 'systemd-analyze verify ./dtracefs@io.service; echo $?'

# host NAME CLAUSE: a host that gains this much a minute, as promtool's input series.
host() {
	run -x oformat=openmetrics -o "$1.prom" -qn "${2//COUNT/@io_us[\"vda\"]} BEGIN { exit(0); }"
	sed -nE "s/^(\w+)\{(.*)\} ([0-9.]+)$/  - { series: '\1{\2,instance=\"$1\"}', values: 0+\3x10 }/p" "$1.prom"
}

# Of 100 events, the 99th is the fourth of five that lie between 2999 and 3999 us.
cat > rules.yml << END
tests:
- interval: 1m
  input_series:
$(host fast 'BEGIN { COUNT = llquantize(250, 10, 1, 6, 10, 95); }')
$(host slow 'BEGIN { COUNT = llquantize(3500, 10, 1, 6, 10, 5); } BEGIN { speculation(); speculation(); }')
  promql_expr_test:
  - expr: round($(manual /histogram_quantile/) * 1e6)
    eval_time: 10m
    exp_samples: [{ labels: '{}', value: 3799 }]
  - expr: round($(manual '/sum.rate.*_sum/') * 2e6) / 2
    eval_time: 10m
    exp_samples: [{ labels: '{}', value: 412.5 }]
  - expr: count by (instance) ($(manual '/rate.*_drops_total/'))
    eval_time: 10m
    exp_samples: [{ labels: '{instance="slow"}', value: 1 }]
END
check 'the queries combine hosts' "$TESTS/host/promtool" test rules rules.yml
check 'promtool accepts the file' "$TESTS/host/promtool" check metrics < fast.prom

done_testing
