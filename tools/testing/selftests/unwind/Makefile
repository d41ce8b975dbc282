# SPDX-License-Identifier: GPL-2.0

# Each function of a test is a frame, and none may lean on a frame pointer.
CFLAGS += -O2 -Wall -fomit-frame-pointer -fno-optimize-sibling-calls
CFLAGS += -fasynchronous-unwind-tables $(KHDR_INCLUDES) $(TOOLS_INCLUDES)

# On 64-bit MIPS, make the C library agree with tools/ about __u64.
CFLAGS += -D__SANE_USERSPACE_TYPES__

# On 32 bits, the harness widens the pointers that it compares.
CFLAGS += -Wno-pointer-to-int-cast

TEST_GEN_PROGS := $(basename $(wildcard *_test.c))
TEST_GEN_MODS_DIR := test_modules
LOCAL_HDRS := $(wildcard *.h)

# The core as a program, which needs neither root nor this kernel.
ifeq ($(CROSS_COMPILE),)
TEST_GEN_PROGS += unwind-test
endif

include ../lib.mk

$(OUTPUT)/unwind-test: FORCE
	$(MAKE) -C ../../unwind O=$(abspath $(OUTPUT)) CFLAGS=-O2 $(abspath $@)

.PHONY: FORCE
