#pragma D option strsize=32
provider app { probe go(int, char *) : (char *); };
BEGIN, tick-1s { s = speculation(); @a[execname, ustack(3)] = lquantize(arg0, 0, 9, 3, 2); }
END { speculate(s); arg1 ? printf("%-*s %x\n", 4, $$1 + 1, ~5u % 3) : stack(); }
ERROR { if (s) commit(s); else { @b[func(arg0)] = llquantize(1, 10, 0, 3, 20); trunc(@b, 1); } }
dtrace:::END { printa("%s %k %@d\n", @a); tracemem(copyin(arg0, 8), 8); system("x"); exit(0) }
