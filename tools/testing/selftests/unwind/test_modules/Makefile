# SPDX-License-Identifier: GPL-2.0
KDIR ?= /lib/modules/$(shell uname -r)/build

# Without a kernel to build against there is no module, and its tests are skipped.
modules clean:
ifneq ($(wildcard $(KDIR)),)
	$(Q)$(MAKE) -C $(KDIR) M=$(CURDIR) $@
endif
