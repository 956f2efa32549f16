#!/usr/bin/env bash
# The prototypes of functions, and the rules for aggregations and clauses.
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=t/host/language.bash
. "$TESTS/host/language.bash"

gives 'an action or an aggregation may be an arm of ?:' '
	BEGIN { x = 1; x ? printf("a ") : 1; x ? 1 : @n = count(); x ? @n = count() : trace("b"); }' $'a\n1'
gives 'an aggregation may be printed by an earlier clause' \
	'END { printa("%@d", @a); } BEGIN { @a = sum(3); }' 3
gives 'a key widens to hold later values' \
	'BEGIN { @[(char)1] = sum(1); @[4294967297] = sum(2); } END { printa("%d=%@d ", @); }' \
	'1=1 4294967297=2'
gives 'one arm may commit while the other records' \
	'BEGIN { if (arg0) commit(1); else trace("ok"); }' ok
gives 'a probe named twice in a clause fires it once' 'BEGIN, dtrace:::BEG*, 1 { trace(1); }' 1
gives 'under -Z, a clause on no probe still declares its variables' \
	'dtrace:::NOPE { x = 1; } dtrace:::NOPE { trace(args[3]->n); } BEGIN { trace(x); }' 0 -Z

gives 'under anydefs, one description of a clause is enough' 'dtrace:::NOPE, BEGIN { trace(1); }' 1 -x anydefs
run -x anydefs -n 'dtrace:::NOPE, dtrace:::NONE { }'
expect_error 'but none is not' 'NOPE.*\[D_PDESC_ZERO\]|\[D_PDESC_ZERO\].*NOPE'
gives 'hasprobe() is a constant' 'int a[1 + hasprobe("END")]; BEGIN { printf("%d %d", sizeof(a), hasprobe("dtrace:::NOPE")); }' '8 0'
gives 'under prune, a probe that is never wanted need not exist' \
	'dtrace:::NOPE /hasprobe("dtrace:::NOPE") && args[0]/ { } BEGIN { trace(1); }' 1 -x prune
run -x prune -n 'dtrace:::NOPE /pid/ { }'
expect_error 'but any other must' D_PDESC_ZERO
refusals << 'END'
D_PROTO_ARG BEGIN { trace(hasprobe(execname)); }
D_PROTO_ARG BEGIN { trace(hasprobe("a:b:c:d:e")); }
END
gives 'repeat() runs a clause again while its predicate holds' \
	'BEGIN /this->i < 3/ { repeat(); printf("%d ", this->i++); } BEGIN { printf("next"); }' '0 1 2 next'
run -qn 'BEGIN { n++; repeat(); } BEGIN { trace(n); exit(0); }'
expect_output 'but not for ever' 1000001
expect_message 'which is an error' 'a million times'
gives 'trunceach() keeps the largest for each first key' \
	'BEGIN { @["a", 1] = sum(1); @["a", 2] = sum(9); @["a", 3] = sum(8); @["b", 1] = sum(2); trunceach(@, 2); }' \
	$'b 1 2\na 3 8\na 2 9'
gives 'or the smallest' 'BEGIN { @["a", 1] = sum(1); @["a", 2] = sum(9); @["b", 1] = sum(2); trunceach(@, -1); }' $'a 1 1\nb 1 2'

echo 'sh-7 [001] ..... 10.000101: ended: err=5' > event.txt
run --replay event.txt -qn 'sdt:::ended { printf("%d %d", argdefault(args->err, 1), argdefault(args->other, 2)); }'
expect_output 'argdefault() is the argument if the probe has it, or else the default' '5 2'

run -n 'BEGIN { chill(1); }' -w
expect_error 'what cannot act after the event is refused with the reason' \
	'chill\(\) is not supported: a clause runs after its event'

refusals <<'END'
D_FUNC_UNDEF BEGIN { nope(); }
D_PROTO_LEN BEGIN { substr("s"); }
D_PROTO_LEN BEGIN { panic(1); }
D_PROTO_ARG BEGIN { strlen(1); }
D_PROTO_ARG BEGIN { argdefault(arg0, 1); }
D_PROTO_LEN BEGIN { argdefault(args->a); }
D_PROTO_ARG BEGIN { progenyof("s"); }
D_DESTRUCTIVE BEGIN { raise(9); }
D_UNSUPPORTED BEGIN { trace(msgsize(0)); }
D_OP_ACT BEGIN { x = arg0 ? trace(1) : 1; }
D_TRACE_VOID BEGIN { trace(exit(0)); }
D_TRACEMEM_SIZE BEGIN { tracemem(arg0, arg1); }
D_PRINT_SIZE BEGIN { print(alloca(1)); }
D_ALLOCA_SIZE BEGIN { alloca(-1); }
D_STACK_SIZE BEGIN { stack(0); }
D_USTACK_FRAMES BEGIN { ustack(arg0); }
D_PRINTF_ARG_FMT BEGIN { printf(execname); }
D_CG_EXPR BEGIN { x = count(); }
D_AGG_FUNC BEGIN { @ = 1; }
D_AGG_NULL BEGIN { @[1] = count(); trace(@[1]); }
D_AGG_REDEF BEGIN { @ = min(1); @ = max(1); }
D_AGG_SCALAR BEGIN { @ = sum("s"); }
D_KEY_TYPE BEGIN { @[exit(0)] = count(); }
D_PROTO_ARG BEGIN { @[1] = count(); @["s"] = count(); }
D_TRUNC_AGGARG BEGIN { trunc(1); }
D_CLEAR_AGGBAD BEGIN { clear(@a); }
D_PRINTA_AGGARG BEGIN { printa("%d", 1); }
D_LQUANT_BASETYPE BEGIN { @ = lquantize(1, arg0, 9); }
D_LQUANT_MISMATCH BEGIN { @ = lquantize(1, 9, 9); }
D_LQUANT_STEPSMALL BEGIN { @ = lquantize(1, 0, 65536); }
D_LQUANT_MATCHSTEP BEGIN { @ = lquantize(1, 0, 9); @ = lquantize(1, 0, 9, 3); }
D_LLQUANT_HMAGVAL BEGIN { @ = llquantize(1, 2, 0, 62, 2); }
D_LLQUANT_STEPVAL BEGIN { @ = llquantize(1, 10, 0, 3, 7); }
D_SPEC_DREC BEGIN { trace(1); speculate(1); }
D_AGG_SPEC BEGIN { speculate(1); @ = count(); }
D_DREC_COMM BEGIN { if (arg0) commit(1); trace(1); }
END

refusals << 'END'
D_UNSUPPORTED BEGIN { return(1); }
D_PROTO_LEN BEGIN { return(1, 2); }
D_SYNTAX BEGIN { return 1; }
D_PROTO_ARG BEGIN { exit(panic()); }
D_TRACE_VOID BEGIN { trace(printf("%d")); }
D_PROTO_ARG string s; BEGIN { copyinto(arg0, 1, s); }
D_PRINTF_ARG_TYPE BEGIN { printf("%I", 1); }
D_DECL_TYPERED struct a { int b; }; struct a { int b int c; };
END

refusals << 'END'
D_KEY_TYPE BEGIN { @[curpsinfo] = count(); }
D_KEY_TYPE BEGIN { a[curlwpsinfo] = 1; }
D_ARR_BOUNDS BEGIN { trace(execname[256]); }
D_ALLOCA_SIZE BEGIN { copyin(0, 65537); }
D_PROTO_ARG BEGIN { copyinto(1, 2, "ab"); }
D_PROTO_ARG BEGIN { bcopy("ab", (char *)4096, 2); }
D_PROTO_ARG BEGIN { stack("a"); }
D_PROTO_ARG BEGIN { ustack(1, "a"); }
D_STACK_SIZE BEGIN { stack(pid); }
D_ALLOCA_INCOMPAT BEGIN { p = (char *)alloca(2) + 1; } END { q = (char *)arg0; p = NULL; p = q; }
D_ALLOCA_INCOMPAT BEGIN { self->p = pid ? alloca(1) : (void *)8; }
END
gives 'a variable may hold several blocks and NULL, and a this-> one any address' \
	'BEGIN { p = (char *)alloca(1); p = NULL; p = (char *)alloca(2) + 1; *p = 7;
	this->p = (char *)arg0; this->p = p; trace(*this->p + 0); }' 7
gives 'the last character of a string is within it' 'BEGIN { s = "abc"; trace(s[2] + 0); }' 99 -x strsize=4

gives 'curcpu can be kept, compared and copied' 'cpuinfo_t *kept;
	BEGIN { kept = curcpu; other = xlate<cpuinfo_t *>(5); copy = *kept; }
	BEGIN { printf("%d %d %d %d %d", kept->cpu_id, kept == curcpu, kept != NULL, other->cpu_id, copy.cpu_id); }' \
	'0 1 1 5 0'
for other in '((cpuinfo_t *)3)->cpu_id' 'curcpu[1].cpu_id' '((cpuinfo_t *)alloca(16))->cpu_id'; do
	run -qn "BEGIN { trace($other); } BEGIN { exit(0); }"
	expect_message "$other is no CPU" 'invalid address'
done
run -qn 'cpuinfo_t *none; BEGIN { trace(none->cpu_id); } BEGIN { exit(0); }'
expect_message 'NULL is no CPU' 'invalid address \(0x0\)'

run -qn 'BEGIN { printf("%d %d", execargs == curpsinfo->pr_psargs, index(execargs, " -qn BEGIN") > 0); exit(0); }'
expect_output "execargs is the process's arguments" '1 1'

done_testing
