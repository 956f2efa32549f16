#include "backend-tracefs/providers/io/devices.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "backend-tracefs/process/files/file.h"
#include "dcore/base/linux.h"
#include "dcore/base/strbuf.h"

enum {
	LARGEST_LIST = 1 << 20
};

/* Copies the rest of the first line that holds `label`, after `section`. */
static bool read_value(const char *path, const char *section, const char *label, char *value,
		       size_t capacity)
{
	STRBUF(text);

	if (strbuf_read_file(&text, AT_FDCWD, path, LARGEST_LIST) < 0)
		return false;

	const char *start = strstr(strbuf_text(&text), section);
	const char *line = start ? strstr(start, label) : NULL;

	if (!line)
		return false;
	line += strlen(label);
	snprintf(value, capacity, "%.*s", (int)strcspn(line, "\n"), line);
	return true;
}

static void read_names(struct device *device)
{
	autofree char *folder = xasprintf("/sys/dev/block/%d:%d", device->major, device->minor);
	autofree char *uevent = xasprintf("%s/uevent", folder);
	autofree char *range = xasprintf("%s/range", folder);
	autofree char *driver = xasprintf("\n%3d ", device->major);
	char text[16] = "";

	read_value("/proc/devices", "Block devices:", driver, device->driver,
		   sizeof(device->driver));
	if (read_value(uevent, "", "DEVNAME=", device->name, sizeof(device->name)))
		snprintf(device->path, sizeof(device->path), "/dev/%s", device->name);
	read_value(range, "", "", text, sizeof(text));

	long minors_per_disk = strtol(text, NULL, 10);

	if (minors_per_disk > 0)
		device->instance = device->minor / minors_per_disk;
}

const struct device *device_find(struct table *known, uint32_t number, bool is_live)
{
	bool is_new;
	struct device *device = table_insert(known, &number, sizeof(number), &is_new);

	if (!is_new)
		return device;

	int32_t minor = number & ((1 << MINOR_BITS) - 1);

	*device = (struct device){ number >> MINOR_BITS, minor, minor, UNKNOWN_FILE,
				   .path = UNKNOWN_FILE };
	snprintf(device->name, sizeof(device->name), "%d,%d", device->major, device->minor);
	if (is_live)
		read_names(device);
	return device;
}
