/*
 * prune.h - keeps of a kernel's types only those that a vocabulary can reach.
 *
 * A struct is kept whole or only declared, so every size and offset stays right. A pointer among
 * its members leads to a whole struct only if the member's name is in the vocabulary.
 */
#pragma once

#include <bpf/btf.h>

#include "backend-tracefs/types/vocabulary.h"

struct btf *btf_prune(const struct btf *btf, const struct vocabulary *vocabulary);
