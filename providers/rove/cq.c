// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cq.h"

#include <stdlib.h>

#include "domain.h"
#include "kernel-abi/entries.h"

/* Equal to no index, nor to each other. */
#define INDEX_MOVING UINT32_MAX
#define PRODUCER_RETIRED (UINT32_MAX - 1)

static bool size_is_valid(struct ibv_context *context, int entries)
{
	return entries > 0 &&
	       entries <= to_rove_context(context)->attr.orig_attr.max_cqe;
}

struct ibv_cq_ex *rove_create_cq_ex(struct ibv_context *context,
				    struct ibv_cq_init_attr_ex *attr)
{
	const uint32_t flags =
		attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? attr->flags : 0;
	const bool is_stamped = attr->wc_flags & GLUE_WC_WITH_TIMESTAMPS;
	const uint64_t readable =
		IBV_WC_STANDARD_FLAGS |
		(rove_has_clock(context) ? GLUE_WC_WITH_TIMESTAMPS : 0);
	const uint32_t known_flags =
		IBV_CREATE_CQ_ATTR_SINGLE_THREADED |
		(rove_is_on_rxe(context) ? 0 :
					   IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN);
	struct rove_ring_location location;
	struct rove_cq *cq;
	int err;

	if (!size_is_valid(context, (int)attr->cqe))
		return rove_refuse_object(EINVAL, "create_cq: cqe");
	if (attr->comp_mask &
		    ~(IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD) ||
	    flags & ~known_flags || attr->wc_flags & ~readable)
		return rove_refuse_object(
			EOPNOTSUPP, "create_cq: comp_mask, flags or wc_flags");

	cq = calloc(1, sizeof(*cq));
	if (!cq)
		return NULL;

	err = glue_create_cq(context, attr, &cq->ibv, GLUE_DATA(location));
	if (err)
		return rove_fail(cq, err);

	err = rove_ring_map(&cq->ring, context, &location,
			    is_stamped ? sizeof(struct rove_stamped_wc) :
					 sizeof(struct ib_uverbs_wc));
	if (err) {
		glue_destroy_cq(&cq->ibv);
		return rove_fail(cq, err);
	}

	if (attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_PD)
		cq->parent_domain = attr->parent_domain;
	rove_hold_domain(cq->parent_domain);
	cq->lock.is_needless = flags & IBV_CREATE_CQ_ATTR_SINGLE_THREADED;
	rove_set_poll_calls(cq);
	if (is_stamped)
		rove_set_timestamp_calls(cq);
	return &cq->ex;
}

struct ibv_cq *rove_create_cq(struct ibv_context *context, int entries,
			      struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = (uint32_t)entries,
					    .channel = channel,
					    .comp_vector = (uint32_t)vector };

	return ibv_cq_ex_to_cq(rove_create_cq_ex(context, &attr));
}

/*
 * A poll without the lock loads the ring, our index and that ring's producer,
 * in this order, and must not find the last two equal unless the CQ was empty
 * during its call. So the index is INDEX_MOVING while completions may reach
 * a ring that we have not mapped. The old ring stays mapped for a late poll,
 * which finds PRODUCER_RETIRED there.
 */
static int grow(struct rove_cq *cq, int entries, struct rove_ring *old)
{
	struct rove_ring_location location;
	struct rove_ring new;
	int err;

	*old = cq->ring;
	__atomic_store_n(&cq->ring.index, INDEX_MOVING, __ATOMIC_SEQ_CST);

	err = glue_resize_cq(&cq->ibv, entries, GLUE_DATA(location));
	if (!err)
		err = rove_ring_map(&new, cq->ibv.context, &location,
				    old->slot_size);
	if (!err) {
		WRITE_ONCE(old->shared->producer, PRODUCER_RETIRED);
		cq->ring.mask = new.mask;
		cq->ring.slot_size = new.slot_size;
		cq->ring.map_size = new.map_size;
		store_release(&cq->ring.shared, new.shared);
	}
	store_release(&cq->ring.index, cq->ring.shared->consumer);
	return err;
}

/*
 * A CQ may be larger than was asked, and ours never shrink. Each ring is then
 * at least twice its predecessor, which bounds the memory of the retired ones.
 */
static int resize_locked(struct rove_cq *cq, int entries)
{
	struct rove_retired_ring *retired;
	int err;

	if ((uint32_t)entries < rove_ring_count(&cq->ring))
		return rove_refuse(EINVAL, "resize_cq: it holds more");
	if ((uint32_t)entries <= cq->ring.mask)
		return 0;

	err = rove_ring_check_room(&cq->ring, (uint32_t)entries);
	if (err)
		return err;

	retired = malloc(sizeof(*retired));
	err = retired ? grow(cq, entries, &retired->ring) : ENOMEM;
	if (err)
		free(retired);
	else
		SLIST_INSERT_HEAD(&cq->retired, retired, link);
	return err;
}

int rove_resize_cq(struct ibv_cq *ibv, int entries)
{
	struct rove_cq *cq = to_rove_cq(ibv);
	int err;

	if (!size_is_valid(ibv->context, entries))
		return rove_refuse(EINVAL, "resize_cq: cqe");

	rove_lock(&cq->lock);
	err = resize_locked(cq, entries);
	rove_unlock(&cq->lock);
	return err;
}

int rove_destroy_cq(struct ibv_cq *ibv)
{
	struct rove_cq *cq = to_rove_cq(ibv);
	struct rove_retired_ring *retired;
	int err = glue_destroy_cq(ibv);

	if (err)
		return err;

	while ((retired = SLIST_FIRST(&cq->retired))) {
		SLIST_REMOVE_HEAD(&cq->retired, link);
		rove_ring_unmap(&retired->ring);
		free(retired);
	}
	rove_ring_unmap(&cq->ring);
	rove_release_domain(cq->parent_domain);
	free(cq);
	return 0;
}
