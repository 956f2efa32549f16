#include "backend-tracefs/tracefs/online_cpus.h"

#include <errno.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dcore/base/text.h"

#define ARRIVAL "online@/devices/system/cpu/cpu"

enum {
	KERNEL_GROUP = 1
};

/* The folder is made anew each time, so even a short absence between two looks shows. */
ino_t cpu_incarnation(int cpu)
{
	autofree char *path = xasprintf("/sys/devices/system/cpu/cpu%d/topology", cpu);
	struct stat folder;

	return stat(path, &folder) == 0 ? folder.st_ino : 0;
}

int cpu_announcements_open(void)
{
	const struct sockaddr_nl address = { AF_NETLINK, .nl_groups = KERNEL_GROUP };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			NETLINK_KOBJECT_UEVENT);

	if (fd >= 0 && bind(fd, (const struct sockaddr *)&address, sizeof(address)) < 0)
		close_variable(&fd);
	return fd;
}

void cpu_announcements_read(int socket, bool *came_online, int count)
{
	for (;;) {
		char text[sizeof(ARRIVAL "2147483647")] = "";

		if (recv(socket, text, sizeof(text) - 1, 0) < 0 && errno != ENOBUFS)
			return;

		long cpu = text_starts_with(text, ARRIVAL)
				   ? strtol(text + strlen(ARRIVAL), NULL, 10)
				   : -1;

		if (cpu >= 0 && cpu < count)
			came_online[cpu] = true;
	}
}
