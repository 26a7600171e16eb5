// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Gives the transport's binds and invalidations to windows and fast regions. */
#include "qp.h"

#define UNKNOWN "the PD has no such window or fast region"

/* Programs do not keep the low byte of a bind's `old_rkey` up to date. */
static struct rove_key *find_key(const struct rove_client *client, u32 value)
{
	struct rove_key *key = rove_find_key(client->keys, value);

	return key && key->pd == client->pd && key->kind != ROVE_REGION ? key :
									  NULL;
}

static bool passes(struct rove_transport *qp, const char *failed_check)
{
	if (failed_check)
		rove_host_blame(qp, failed_check);
	return !failed_check;
}

bool rove_host_bind(struct rove_transport *qp,
		    const struct rove_bind_target *bind)
{
	const struct rove_client *client = &rove_host_of(qp)->client;
	struct rove_key *key = find_key(client, bind->old_rkey);

	if (!key)
		return passes(qp, UNKNOWN);
	if (key->kind == ROVE_FAST_REGION)
		return passes(qp, rove_open_fast(rove_fast_of(key), bind));
	return passes(qp, rove_bind_window(rove_window_of(key), client, bind));
}

bool rove_host_invalidate(struct rove_transport *qp, enum rove_side side,
			  u32 value)
{
	const struct rove_client *client = &rove_host_of(qp)->client;
	struct rove_key *key = find_key(client, value);

	if (!key)
		return passes(qp, UNKNOWN);
	if (key->kind == ROVE_FAST_REGION)
		return passes(qp,
			      rove_invalidate_fast(rove_fast_of(key), value));
	return passes(qp,
		      rove_invalidate_window(rove_window_of(key), client, value,
					     side == ROVE_RESPONDER));
}
