/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef GLUE_LAYOUT_H
#define GLUE_LAYOUT_H

#include "plugin.h"
#include "private.h"

/* The library's table of verbs has had 72 to 93 slots. */
#define GLUE_MAX_SLOTS 256
#define GLUE_VERB_COUNT (sizeof(struct glue_verbs) / sizeof(private_verb))

#define VERB(name) (offsetof(struct glue_verbs, name) / sizeof(private_verb))
#define GLUE_LATE_BUILDERS_OFFSET \
	(offsetof(struct ibv_qp_ex, wr_abort) + sizeof(private_verb))

struct glue_layout {
	/* Bytes of the extended context that precede the ibv_context. */
	size_t extension_size;
	/* Where a QP's private flags are; the builders end there. */
	size_t qp_flags_offset;
	/* For each member of struct glue_verbs, its slot, or -1 for none. */
	int slots[GLUE_VERB_COUNT];
};

/* Returns NULL, or a name for what it could not confirm. */
const char *glue_measure(const struct private_calls *calls,
			 struct glue_layout *layout);

#endif
