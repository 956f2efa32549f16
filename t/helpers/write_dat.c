/* write_dat.c - prints the trace.dat that t/unit/dat_builder.h describes, changed by flags. */
#include <stdio.h>
#include <unistd.h>

#include "t/unit/dat_builder.h"

static bool apply(struct dat_recipe *recipe, int flag)
{
	long number = optarg ? strtol(optarg, NULL, 10) : 0;

	switch (flag) {
	case 'z':
		recipe->version = 7;
		return optarg && compression_by_name(span_of(optarg), &recipe->compression);
	case 'b':
		recipe->is_big_endian = true;
		break;
	case 'w':
		recipe->long_size = number;
		break;
	case 'p':
		recipe->pages = number;
		break;
	case 'C':
		recipe->cpus = number;
		return number > 0 && number <= MOST_BUILT_CPUS;
	case 't':
		recipe->threads = number;
		return number > 0;
	case 'm':
		recipe->machine = optarg && *optarg ? optarg : NULL;
		break;
	case 'c':
		recipe->clock = optarg;
		break;
	case 'i':
		recipe->has_instance = true;
		break;
	case 'g':
		recipe->has_guest_shift = true;
		break;
	case 'l':
		recipe->lost = number;
		break;
	case 'd':
		recipe->dropped = number;
		break;
	default:
		return false;
	}
	return true;
}

int main(int argc, char **argv)
{
	struct dat_recipe recipe = { USUAL_RECIPE };
	STRBUF(file);

	for (int flag; (flag = getopt(argc, argv, "z:bw:p:C:t:m:c:igl:d:")) != -1;)
		if (!apply(&recipe, flag))
			return 2;
	dat_build(&recipe, &file);
	return fwrite(file.bytes, file.length, 1, stdout) != 1;
}
