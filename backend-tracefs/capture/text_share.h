/*
 * text_share.h - shares a program probe's one record among the strings that it reads.
 *
 * So a large strsize refuses nothing. A string that runs past its share is a counted error.
 */
#pragma once

#include "backend-tracefs/capture/tap.h"

/* The most bytes to copy of each string. Call it before any of the probe's reads is planned. */
uint32_t text_share(const struct tap *tap, const struct enabled_probe *probe);
