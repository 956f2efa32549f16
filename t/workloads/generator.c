/*
 * Makes a library in memory from a file's bytes, as runtimes do for the probes that they define,
 * then loads it and calls its plugin(). With a second word, first waits for the file "go", and then
 * calls until that has gone.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int file = argc > 1 ? open(argv[1], O_RDONLY) : -1, copy = memfd_create("generated", 0);
	char bytes[4096];

	for (ssize_t size; (size = read(file, bytes, sizeof(bytes))) > 0;)
		if (write(copy, bytes, size) != size)
			return 1;
	while (argc > 2 && access("go", F_OK) < 0)
		usleep(20000);
	snprintf(bytes, sizeof(bytes), "/proc/self/fd/%d", copy);

	void *library = dlopen(bytes, RTLD_NOW);
	void (*plugin)(int) = library ? dlsym(library, "plugin") : NULL;

	if (!plugin)
		return 1;
	do
		plugin(2);
	while (argc > 2 && access("go", F_OK) == 0 && usleep(20000) == 0);
	return 0;
}
