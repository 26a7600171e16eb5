// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "fake-kernel.h"

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "kernel-abi/commands.h"

#define QP_NUMBER 17

/* The linker sends the provider's calls here. */
#define WRAPPER(type, name, parameters) \
	type __wrap_##name parameters;  \
	type __wrap_##name parameters

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);

struct fake_kernel kernel;
struct ibv_context *context;
struct ibv_pd pd;
struct ibv_cq *cq;
struct ibv_qp *qp;

struct command {
	const void *request;
	void *answer;
	void *driver_answer;
};

static uint32_t order_of(size_t size)
{
	uint32_t order = 0;

	while (BIT(order) < size)
		order++;
	return order;
}

/* The offset spells out the geometry, for mmap() to make the ring from. */
static struct rove_ring_location locate(uint32_t entries, size_t entry_size)
{
	const uint32_t shift = order_of(entry_size) - kernel.slots_too_small;
	const uint32_t order = order_of(entries + 1);

	return (struct rove_ring_location){
		.offset = order << 8 | shift,
		.size = sizeof(struct rove_shared_ring) + BIT(order + shift),
	};
}

static void create_cq(const struct command *command)
{
	const struct ib_uverbs_create_cq *request = command->request;

	*(struct rove_ring_location *)command->driver_answer =
		locate(request->cqe, sizeof(struct ib_uverbs_wc));
}

static void resize_cq(const struct command *command)
{
	const struct ib_uverbs_resize_cq *request = command->request;

	*(struct rove_ring_location *)command->driver_answer =
		locate(request->cqe, sizeof(struct ib_uverbs_wc));
}

static void create_srq(const struct command *command)
{
	const struct ib_uverbs_create_srq *request = command->request;
	struct ib_uverbs_create_srq_resp *answer = command->answer;
	struct rove_create_srq_answer *rings = command->driver_answer;

	answer->max_sge = request->max_sge;
	rings->ring =
		locate(request->max_wr, rove_recv_wqe_size(request->max_sge));
}

static void create_qp(const struct command *command)
{
	const struct ib_uverbs_create_qp *request = command->request;
	struct ib_uverbs_create_qp_resp *answer = command->answer;
	struct rove_create_qp_answer *rings = command->driver_answer;
	const uint32_t data_size =
		request->max_send_sge * sizeof(struct ibv_sge);

	answer->qpn = QP_NUMBER + kernel.objects;
	answer->max_send_sge = request->max_send_sge;
	answer->max_recv_sge = request->max_recv_sge;
	answer->max_inline_data = data_size;
	rings->send = locate(request->max_send_wr,
			     sizeof(struct rove_send_wqe) + data_size);
	rings->recv = locate(request->max_recv_wr,
			     rove_recv_wqe_size(request->max_recv_sge));
}

static void ring_doorbell(void)
{
	assert_false(kernel.send_lock->held);
	kernel.doorbells++;
}

static void execute(uint64_t id, const struct command *command)
{
	switch (id) {
	case IB_USER_VERBS_CMD_CREATE_CQ:
		create_cq(command);
		kernel.objects++;
		break;
	case IB_USER_VERBS_CMD_CREATE_SRQ:
		create_srq(command);
		kernel.objects++;
		break;
	case IB_USER_VERBS_CMD_CREATE_QP:
		create_qp(command);
		kernel.objects++;
		break;
	case IB_USER_VERBS_CMD_CREATE_AH:
		kernel.objects++;
		break;
	case IB_USER_VERBS_CMD_DESTROY_CQ:
	case IB_USER_VERBS_CMD_DESTROY_SRQ:
	case IB_USER_VERBS_CMD_DESTROY_QP:
	case IB_USER_VERBS_CMD_DESTROY_AH:
		kernel.objects--;
		break;
	case IB_USER_VERBS_CMD_RESIZE_CQ:
		resize_cq(command);
		break;
	case IB_USER_VERBS_CMD_MODIFY_QP:
		kernel.qp_state =
			((const struct ib_uverbs_modify_qp *)command->request)
				->qp_state;
		kernel.transitions++;
		break;
	case IB_USER_VERBS_CMD_QUERY_QP:
		((struct ib_uverbs_query_qp_resp *)command->answer)->qp_state =
			kernel.qp_state;
		kernel.queries++;
		break;
	case IB_USER_VERBS_CMD_POST_SEND:
		ring_doorbell();
		break;
	case IB_USER_VERBS_CMD_FLAG_EXTENDED |
		IB_USER_VERBS_EX_CMD_QUERY_DEVICE:
		break;
	default:
		fail_msg("unexpected command %d", (int)id);
	}
}

WRAPPER(int, ioctl,
	(int fd, unsigned long number, struct ib_uverbs_ioctl_hdr *header))
{
	static uint64_t absent[32];
	struct command command = { absent, absent, absent };
	uint64_t id = 0;

	assert_int_equal(header->method_id, UVERBS_METHOD_INVOKE_WRITE);
	if (kernel.command_errno) {
		errno = kernel.command_errno;
		return -1;
	}

	for (int i = 0; i < header->num_attrs; i++) {
		struct ib_uverbs_attr *attr = &header->attrs[i];
		void *pointed = (void *)(uintptr_t)attr->data;

		if (attr->attr_id == UVERBS_ATTR_WRITE_CMD)
			id = attr->data;
		else if (attr->attr_id == UVERBS_ATTR_CORE_IN)
			command.request = attr->len > sizeof(attr->data) ?
						  pointed :
						  &attr->data;
		else if (attr->attr_id == UVERBS_ATTR_CORE_OUT)
			command.answer = pointed;
		else if (attr->attr_id == UVERBS_ATTR_UHW_OUT)
			command.driver_answer = pointed;
	}
	execute(id, &command);
	return 0;
}

WRAPPER(long, syscall, (long number))
{
	assert_int_equal(number, SYS_write);
	kernel.writes++;
	if (kernel.write_errno) {
		errno = kernel.write_errno;
		return -1;
	}
	ring_doorbell();
	return GLUE_DOORBELL_SIZE;
}

WRAPPER(void *, mmap64,
	(void *address, size_t size, int protection, int flags, int fd,
	 off_t offset))
{
	struct rove_shared_ring *ring;

	if (kernel.failing_mmap && !--kernel.failing_mmap) {
		errno = ENOMEM;
		return MAP_FAILED;
	}
	ring = __real_calloc(1, size);
	ring->slot_shift = offset & 0xff;
	ring->mask = BIT(offset >> 8) - 1;
	kernel.mappings++;
	return ring;
}

WRAPPER(int, munmap, (void *address, size_t size))
{
	free(address);
	kernel.mappings--;
	return 0;
}

WRAPPER(void *, malloc, (size_t size))
{
	kernel.allocations++;
	return __real_malloc(size);
}

WRAPPER(void *, calloc, (size_t count, size_t size))
{
	kernel.allocations++;
	return __real_calloc(count, size);
}

WRAPPER(int, clock_gettime, (clockid_t clock, struct timespec *time))
{
	*time = (struct timespec){ .tv_sec = kernel.seconds };
	return 0;
}

WRAPPER(int, ibv_query_gid,
	(struct ibv_context * ibv, uint8_t port, int index, union ibv_gid *gid))
{
	*gid = (union ibv_gid){ .raw = { [10] = 0xff, 0xff, 192, 0, 2, 1 } };
	return 0;
}

WRAPPER(int, ibv_resolve_eth_l2_from_gid, (void))
{
	return -EHOSTUNREACH;
}

struct ibv_qp *try_create_qp(enum ibv_qp_type type, struct ibv_qp_cap cap)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = type,
		.cap = cap,
		.send_cq = cq,
		.recv_cq = cq,
		.comp_mask = IBV_QP_INIT_ATTR_PD |
			     IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = &pd,
	};

	return rove_create_qp_ex(context, &attr);
}

void move_qp(struct ibv_qp *moved, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	assert_int_equal(rove_modify_qp(moved, &attr, IBV_QP_STATE), 0);
}

void complete(struct ibv_cq *on, uint64_t wr_id, enum ibv_wc_status status)
{
	const struct rove_ring *ring = &to_rove_cq(on)->ring;
	struct ib_uverbs_wc *entry =
		rove_ring_slot(ring, ring->shared->producer);

	*entry = (struct ib_uverbs_wc){ .wr_id = wr_id,
					.status = status,
					.qp_num = qp->qp_num };
	ring->shared->producer = rove_ring_next(ring, ring->shared->producer);
}

int set_up(void **state)
{
	static struct rove_context rove;

	/* The builders need the layout of this machine's libibverbs. */
	if (!context)
		glue_register(&rove_rxe_driver);

	rove = (struct rove_context){ .attr.orig_attr.max_cqe = 1000,
				      .attr.orig_attr.max_qp_wr = 1000,
				      .attr.orig_attr.max_srq_wr = 1000,
				      .attr.device_cap_flags_ex =
					      GLUE_DEVICE_FLUSH };
	kernel = (struct fake_kernel){ 0 };
	context = pd.context = &rove.glue.ibv;

	cq = rove_create_cq(context, 7, NULL, 0);
	assert_non_null(cq);
	/* Three scatter entries leave a send slot no slack. */
	qp = try_create_qp(IBV_QPT_RC, (struct ibv_qp_cap){ 7, 7, 3, 1, 0 });
	assert_non_null(qp);
	move_qp(qp, IBV_QPS_RTS);

	kernel = (struct fake_kernel){ .objects = kernel.objects,
				       .mappings = kernel.mappings,
				       .qp_state = kernel.qp_state,
				       .send_lock = &to_rove_qp(qp)->sq.lock };
	return 0;
}

int tear_down(void **state)
{
	kernel.command_errno = 0;
	assert_int_equal(rove_destroy_qp(qp), 0);
	assert_int_equal(rove_destroy_cq(cq), 0);
	assert_int_equal(kernel.objects, 0);
	assert_int_equal(kernel.mappings, 0);
	return 0;
}
