#pragma tool summary Sample which functions of a process are on a CPU
#pragma tool flag -c COMMAND:command run this
#pragma tool flag -p PID:process this process
#pragma tool flag -l BY_LIBRARY by library
#pragma tool note With no -c or -p, every process is sampled. PCNT is of the samples in user code,
#pragma tool note rounded down. Overhead: 997 samples a second on each CPU.
#pragma tool no-incident

inline int is_sampler = IS_LIVE || hasprobe("profile-997") || !hasprobe("profile:::profile-*");

BEGIN { printf("Sampling... Ctrl-C to end.\n"); }

profile-997
/is_sampler && arg1 && (!$target || pid == $target)/
{
	samples++;
	if (BY_LIBRARY) {
		@libraries[umod(arg1)] = count();
		@library_shares[umod(arg1)] = sum(100);
	} else {
		@functions[ufunc(arg1)] = count();
		@function_shares[ufunc(arg1)] = sum(100);
	}
}

/* The same, at whatever rate a file has. */
profile:::profile-*
/!is_sampler && arg1 && (!$target || pid == $target)/
{
	samples++;
	if (BY_LIBRARY) {
		@libraries[umod(arg1)] = count();
		@library_shares[umod(arg1)] = sum(100);
	} else {
		@functions[ufunc(arg1)] = count();
		@function_shares[ufunc(arg1)] = sum(100);
	}
}

END { printf("%-52s %8s %5s\n", BY_LIBRARY ? "LIBRARY" : "FUNCTION", "COUNT", "PCNT"); }

END
/samples/
{
	normalize(@library_shares, samples);
	normalize(@function_shares, samples);
	printa("%-52A %@8d %@4d%%\n", @libraries, @library_shares);
	printa("%-52A %@8d %@4d%%\n", @functions, @function_shares);
}
