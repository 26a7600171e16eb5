// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/module.h>

#include "memory/job.h"
#include "verbs/qp.h"

static int __init rove_init(void)
{
	int err = rove_init_qps();

	if (err)
		return err;
	err = rove_init_engines();
	if (err)
		goto exit_qps;
	err = rove_init_jobs();
	if (err)
		goto exit_engines;
	err = rove_init_sockets();
	if (err)
		goto exit_jobs;
	err = rove_init_links();
	if (err)
		goto exit_sockets;
	return 0;

exit_sockets:
	rove_exit_sockets();
exit_jobs:
	rove_exit_jobs();
exit_engines:
	rove_exit_engines();
exit_qps:
	rove_exit_qps();
	return err;
}

static void __exit rove_exit(void)
{
	rove_exit_links();
	rove_exit_sockets();
	rove_exit_jobs();
	rove_exit_engines();
	rove_exit_qps();
	rove_free_pages();
}

module_init(rove_init);
module_exit(rove_exit);

MODULE_DESCRIPTION("Software RDMA over Converged Ethernet (RoCEv2)");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_VERSION("0.4.0");
MODULE_ALIAS_RDMA_LINK("rove");
