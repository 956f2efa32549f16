/* devices.h - the names of block devices. */
#pragma once

#include "dcore/base/table.h"

/* D's struct __io_device. */
struct device {
	int32_t major, minor, instance;
	char driver[64], name[64], path[80];
};

/*
 * `known` is a table of devices. One that has gone, or that is in a recording, is named by its
 * numbers: "8,16".
 */
const struct device *device_find(struct table *known, uint32_t number, bool is_live);
