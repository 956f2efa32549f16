/* pictures.h - views that write an SVG file when the run ends. Each file stands alone. */
#pragma once

#include "viz/view.h"

/* A graph of each aggregation. */
struct view *flame_view_create(const struct subject *subject, const char *path);
/* A map of each distribution. */
struct view *heat_view_create(const struct subject *subject, const char *path);
