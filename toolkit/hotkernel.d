#pragma tool summary Sample which kernel functions are on a CPU
#pragma tool flag -m BY_MODULE by module
#pragma tool operand SECONDS:duration= stop after this long
#pragma tool note PCNT is of the samples in the kernel, idle ones too, rounded down.
#pragma tool note Overhead: 997 samples a second on each CPU.
#pragma tool no-incident

inline int is_sampler = IS_LIVE || hasprobe("profile-997") || !hasprobe("profile:::profile-*");

BEGIN { printf("Sampling... Ctrl-C to end.\n"); }

profile-997
/is_sampler && arg0/
{
	samples++;
	if (BY_MODULE) {
		@modules[mod(arg0)] = count();
		@module_shares[mod(arg0)] = sum(100);
	} else {
		@functions[func(arg0)] = count();
		@function_shares[func(arg0)] = sum(100);
	}
}

/* The same, at whatever rate a file has. */
profile:::profile-*
/!is_sampler && arg0/
{
	samples++;
	if (BY_MODULE) {
		@modules[mod(arg0)] = count();
		@module_shares[mod(arg0)] = sum(100);
	} else {
		@functions[func(arg0)] = count();
		@function_shares[func(arg0)] = sum(100);
	}
}

END { printf("%-52s %8s %5s\n", BY_MODULE ? "MODULE" : "FUNCTION", "COUNT", "PCNT"); }

END
/samples/
{
	normalize(@module_shares, samples);
	normalize(@function_shares, samples);
	printa("%-52a %@8d %@4d%%\n", @modules, @module_shares);
	printa("%-52a %@8d %@4d%%\n", @functions, @function_shares);
}
