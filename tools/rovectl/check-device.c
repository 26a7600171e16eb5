// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What keeps a device from carrying traffic. */
#include "check.h"
#include "report.h"

static const char *interface_of(const struct device *device)
{
	return device->has_interface ? device->interface.name : "NETDEV";
}

bool check_independence(const struct interface *interface)
{
	if (!*interface->master)
		return true;
	report_problem("%s is a port of %s, which takes its packets.",
		       interface->name, interface->master);
	report_cure("Put the device there instead: sudo rovectl up %s",
		    interface->master);
	return false;
}

static bool check_state(const struct device *device)
{
	const char *interface = interface_of(device);

	if (device->is_active)
		return true;

	if (!device->has_interface) {
		report_problem("%s: its link is down.", device->name);
		report_cure("Run rovectl doctor in that link's namespace.");
	} else if (device->interface.is_up) {
		report_problem("%s: the link %s has no carrier.", device->name,
			       interface);
		report_cure("Connect it, or bring its other end up.");
	} else {
		report_problem("%s: the link %s is down.", device->name,
			       interface);
		report_cure("sudo ip link set %s up", interface);
	}
	return false;
}

static bool check_address(const struct device *device, const struct gid *gid)
{
	if (gid && !IN6_IS_ADDR_LINKLOCAL(&gid->value))
		return report_ok("%s: GID %u is %s, on %s.", device->name,
				 gid->index, gid->address, gid->interface);

	if (gid)
		report_warning(
			"%s: its link has no address but a link-local one, which many programs cannot use.",
			device->name);
	else
		report_problem("%s: its link has no address.", device->name);
	report_cure("sudo ip address add ADDRESS/LENGTH dev %s",
		    interface_of(device));
	report_cure("For work on this host alone: sudo rovectl up --local");
	return gid;
}

static void check_first_gid(const struct device *device, const struct gid *gid)
{
	const struct gid *first = &device->gids[0];

	if (!device->has_interface || first->index || first->is_usable)
		return;

	report_warning(
		"%s: GID 0 reaches no other device, since %s is no address of %s. Many programs take it by default.",
		device->name, first->address, interface_of(device));
	report_cure(
		"Give them index %u: -g %u for the pingpongs, -x %u for perftest.",
		gid->index, gid->index, gid->index);
}

static bool check_link(const struct device *device, const struct gid *gid)
{
	if (!check_independence(&device->interface) || !check_state(device) ||
	    !check_address(device, gid))
		return false;
	check_first_gid(device, gid);
	return true;
}

bool check_device(const struct device *device, const struct gid *gid)
{
	const bool may_pin = may_pin_for_transfer();
	const bool has_link = check_link(device, gid);
	struct ibv_context *context = check_verbs(device);
	const bool works = has_link && context && may_pin &&
			   check_transfer(context, gid);

	if (context)
		ibv_close_device(context);
	return works;
}
