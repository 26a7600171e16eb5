// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "check.h"
#include "report.h"
#include "rovectl.h"

static bool check_devices(const struct device *devices, const char *target)
{
	bool all_work = check_locked_memory();

	check_connection_manager();
	for (const struct device *device = devices; device;
	     device = device->next)
		all_work &= check_device(device, best_gid(device, target));
	return all_work;
}

static bool port_is_ours(void)
{
	struct device *devices = list_devices(NULL);
	bool is_ours = false;

	for (const struct device *device = devices; device;
	     device = device->next)
		is_ours |= device->has_interface;
	free_devices(devices);
	return is_ours;
}

static bool explain_absence(const char *target)
{
	if (!port_is_ours() && !check_udp_port())
		return false;

	if (target)
		report_problem("No rove device has the name or the link %s.",
			       target);
	else
		report_problem("There is no rove device.");
	report_cure(
		"sudo rovectl up NETDEV, or for this host alone: sudo rovectl up --local");
	return false;
}

int run_doctor(const struct request *request)
{
	struct device *devices;
	bool is_well;

	report_everything();
	if (!check_rdma_core() || !check_module())
		return EXIT_FAILURE;

	devices = list_devices(request->target);
	is_well = devices ? check_devices(devices, request->target) :
			    explain_absence(request->target);
	free_devices(devices);
	return is_well && !(request->is_strict && has_warned()) ? EXIT_SUCCESS :
								  EXIT_FAILURE;
}
