// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A device's own files in /sys/class/infiniband. */
#include <linux/nsproxy.h>

#include "device.h"

static struct rove_device *device_of(struct device *dev)
{
	return rdma_device_to_drv_device(dev, struct rove_device, ib);
}

static ssize_t set_switch(bool *is_on, const char *text, size_t size)
{
	bool wanted;

	if (kstrtobool(text, &wanted))
		return -EINVAL;
	WRITE_ONCE(*is_on, wanted);
	return size;
}

static ssize_t direct_show(struct device *dev, struct device_attribute *attr,
			   char *text)
{
	return sysfs_emit(text, "%d\n", READ_ONCE(device_of(dev)->direct));
}

static ssize_t direct_store(struct device *dev, struct device_attribute *attr,
			    const char *text, size_t size)
{
	return set_switch(&device_of(dev)->direct, text, size);
}

static ssize_t trains_show(struct device *dev, struct device_attribute *attr,
			   char *text)
{
	return sysfs_emit(text, "%d\n",
			  READ_ONCE(device_of(dev)->port.makes_trains));
}

static ssize_t trains_store(struct device *dev, struct device_attribute *attr,
			    const char *text, size_t size)
{
	return set_switch(&device_of(dev)->port.makes_trains, text, size);
}

/* The core names only a VLAN's parent, and a name holds in one namespace. */
static ssize_t parent_show(struct device *dev, struct device_attribute *attr,
			   char *text)
{
	const struct rove_port *port = &device_of(dev)->port;

	if (!net_eq(port->net, current->nsproxy->net_ns))
		return -ENODEV;
	return sysfs_emit(text, "%s\n", port->netdev->name);
}

static DEVICE_ATTR_RW(direct);
static DEVICE_ATTR_RW(trains);
static DEVICE_ATTR_RO(parent);

static struct attribute *attributes[] = { &dev_attr_direct.attr,
					  &dev_attr_trains.attr,
					  &dev_attr_parent.attr, NULL };
const struct attribute_group rove_attributes = { .attrs = attributes };
