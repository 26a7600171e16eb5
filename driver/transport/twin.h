/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * rxe's ICRC for a FLUSH is wrong: it goes over the headers a second time. And
 * nothing says who the peer is. So each FLUSH is followed by a twin with that
 * ICRC, and a peer drops the one of the two that it takes for damaged.
 */
#ifndef ROVE_TWIN_H
#define ROVE_TWIN_H

#include "icrc.h"

/* Of a FLUSH on RC, with its ICRC. */
#define ROVE_TWIN_SIZE \
	(ROVE_BTH_SIZE + ROVE_WORD_SIZE + ROVE_RETH_SIZE + ROVE_ICRC_SIZE)

/* `twin` has the headers of a FLUSH, and gets rxe's ICRC. */
void rove_seal_twin(const struct rove_envelope *envelope, u8 *twin);
/* As rove_parse(), for a packet whose ICRC is wrong. `size` includes that. */
enum rove_counter rove_parse_twin(const struct rove_envelope *envelope,
				  const u8 *bytes, u32 size,
				  struct rove_packet *packet);

#endif
