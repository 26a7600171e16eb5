// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Grants a peer a few bytes of a region, and takes them back. */
#include "loopback.h"

static char memory[] = "private [.....] private";

static void show(const char *step, enum ibv_wc_status status)
{
	printf("%-12s%-22s%s\n", step, ibv_wc_status_str(status), memory);
}

int main(int argc, char **argv)
{
	struct ibv_qp *qp = open_loopback(argc, argv);
	/* Its own key gives a peer nothing. */
	struct ibv_mr *mr =
		need(ibv_reg_mr(qp->pd, memory, sizeof(memory),
				IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND),
		     "ibv_reg_mr");
	struct ibv_mw *mw =
		need(ibv_alloc_mw(qp->pd, IBV_MW_TYPE_2), "ibv_alloc_mw");
	const uint32_t rkey = ibv_inc_rkey(mw->rkey);

	/* Zero-based, so the peer need not learn our addresses. */
	struct ibv_send_wr grant = {
		.opcode = IBV_WR_BIND_MW,
		.bind_mw.mw = mw,
		.bind_mw.rkey = rkey,
		.bind_mw.bind_info = { .mr = mr,
				       .addr = (uintptr_t)strchr(memory, '.'),
				       .length = 5,
				       .mw_access_flags =
					       IBV_ACCESS_REMOTE_WRITE |
					       IBV_ACCESS_ZERO_BASED },
	};
	struct ibv_send_wr revoke = { .opcode = IBV_WR_LOCAL_INV,
				      .invalidate_rkey = rkey };

	show("bind", run(qp, &grant));
	show("write", write_text(qp, rkey, 0, "hello"));
	show("invalidate", run(qp, &revoke));
	show("write", write_text(qp, rkey, 0, "again"));
	return EXIT_SUCCESS;
}
