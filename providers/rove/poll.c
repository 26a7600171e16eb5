// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* ibv_poll_cq(), and ibv_start_poll() with its companions. */
#include <string.h>

#include "cq.h"
#include "kernel-abi/entries.h"
#include "qp.h"

#define SAME_PLACE(field) \
	(offsetof(struct ibv_wc, field) == offsetof(struct ib_uverbs_wc, field))

_Static_assert(sizeof(struct ibv_wc) == sizeof(struct ib_uverbs_wc) &&
		       SAME_PLACE(qp_num) && SAME_PLACE(wc_flags) &&
		       SAME_PLACE(dlid_path_bits),
	       "a completion can be copied whole");

/* Needs no lock; grow() in cq.c relies on the order of these loads. */
static inline bool is_empty(const struct rove_cq *cq)
{
	const struct rove_shared_ring *shared = load_acquire(&cq->ring.shared);
	const uint32_t index = load_acquire(&cq->ring.index);

	return load_acquire(&shared->producer) == index;
}

static inline void lock_cq(struct rove_cq *cq)
{
	if (!cq->single_threaded)
		rove_lock(&cq->lock);
}

/* On a lock that is never taken, the store is cheaper than a test. */
static inline void unlock_cq(struct rove_cq *cq)
{
	rove_unlock(&cq->lock);
}

static inline unsigned int verbs_flags(unsigned int flags)
{
	if (flags & ROVE_WC_WITH_INVALIDATE)
		return (flags & ~ROVE_WC_WITH_INVALIDATE) | IBV_WC_WITH_INV;
	return flags;
}

static int __cold finish_unusual(struct rove_cq *cq, int count,
				 struct ibv_wc *wc)
{
	for (int i = 0; i < count; i++) {
		wc[i].wc_flags = verbs_flags(wc[i].wc_flags);
		if (wc[i].status != IBV_WC_SUCCESS)
			rove_suspect_qp(cq->ibv.context, wc[i].qp_num);
	}
	return count;
}

static inline int take_and_unlock(struct rove_cq *cq, int count,
				  struct ibv_wc *wc)
{
	struct rove_ring *ring = &cq->ring;
	const uint32_t producer = load_acquire(&ring->shared->producer);
	uint32_t index = ring->index, unusual = 0;
	int taken;

	for (taken = 0; taken < count && index != producer; taken++) {
		const struct ib_uverbs_wc *entry = rove_ring_slot(ring, index);

		unusual |= entry->status |
			   (entry->wc_flags & ROVE_WC_WITH_INVALIDATE);
		memcpy(&wc[taken], entry, sizeof(*wc));
		index = rove_ring_next(ring, index);
	}
	WRITE_ONCE(ring->index, index);
	store_release(&ring->shared->consumer, index);
	unlock_cq(cq);

	return unlikely(unusual) ? finish_unusual(cq, taken, wc) : taken;
}

/* Apart, so that the usual path makes no call and saves no registers. */
static int __cold poll_contended(struct rove_cq *cq, int count,
				 struct ibv_wc *wc)
{
	rove_lock_contended(&cq->lock);
	return take_and_unlock(cq, count, wc);
}

int rove_poll_cq(struct ibv_cq *ibv, int count, struct ibv_wc *wc)
{
	struct rove_cq *cq = to_rove_cq(ibv);

	if (is_empty(cq))
		return 0;
	if (!cq->single_threaded && unlikely(!rove_trylock(&cq->lock)))
		return poll_contended(cq, count, wc);
	return take_and_unlock(cq, count, wc);
}

static inline struct rove_cq *from_ex(struct ibv_cq_ex *ex)
{
	return container_of(ex, struct rove_cq, ex);
}

/* The entries stay ours until end_poll() hands them all back. */
static int next_poll(struct ibv_cq_ex *ex)
{
	struct rove_cq *cq = from_ex(ex);
	struct rove_ring *ring = &cq->ring;

	if (load_acquire(&ring->shared->producer) == ring->index)
		return ENOENT;

	cq->current = rove_ring_slot(ring, ring->index);
	WRITE_ONCE(ring->index, rove_ring_next(ring, ring->index));
	ex->wr_id = cq->current->wr_id;
	ex->status = cq->current->status;
	if (unlikely(ex->status != IBV_WC_SUCCESS))
		rove_suspect_qp(ex->context, cq->current->qp_num);
	return 0;
}

static int start_poll(struct ibv_cq_ex *ex, struct ibv_poll_cq_attr *attr)
{
	struct rove_cq *cq = from_ex(ex);
	int err;

	if (unlikely(attr && attr->comp_mask))
		return EINVAL;
	if (is_empty(cq))
		return ENOENT;

	lock_cq(cq);
	err = next_poll(ex);
	if (unlikely(err))
		unlock_cq(cq);
	return err;
}

static void end_poll(struct ibv_cq_ex *ex)
{
	struct rove_cq *cq = from_ex(ex);

	store_release(&cq->ring.shared->consumer, cq->ring.index);
	unlock_cq(cq);
}

#define DEFINE_READER(type, name, field)              \
	static type read_##name(struct ibv_cq_ex *cq) \
	{                                             \
		return from_ex(cq)->current->field;   \
	}

DEFINE_READER(enum ibv_wc_opcode, opcode, opcode)
DEFINE_READER(uint32_t, vendor_err, vendor_err)
DEFINE_READER(uint32_t, byte_len, byte_len)
DEFINE_READER(__be32, imm_data, ex.imm_data)
DEFINE_READER(uint32_t, qp_num, qp_num)
DEFINE_READER(uint32_t, src_qp, src_qp)
DEFINE_READER(uint32_t, slid, slid)
DEFINE_READER(uint8_t, sl, sl)
DEFINE_READER(uint8_t, dlid_path_bits, dlid_path_bits)

static unsigned int read_wc_flags(struct ibv_cq_ex *ex)
{
	return verbs_flags(from_ex(ex)->current->wc_flags);
}

void rove_set_poll_calls(struct rove_cq *cq)
{
	cq->ex.start_poll = start_poll;
	cq->ex.next_poll = next_poll;
	cq->ex.end_poll = end_poll;
	cq->ex.read_opcode = read_opcode;
	cq->ex.read_vendor_err = read_vendor_err;
	cq->ex.read_byte_len = read_byte_len;
	cq->ex.read_imm_data = read_imm_data;
	cq->ex.read_qp_num = read_qp_num;
	cq->ex.read_src_qp = read_src_qp;
	cq->ex.read_wc_flags = read_wc_flags;
	cq->ex.read_slid = read_slid;
	cq->ex.read_sl = read_sl;
	cq->ex.read_dlid_path_bits = read_dlid_path_bits;
}
