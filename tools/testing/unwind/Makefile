# SPDX-License-Identifier: GPL-2.0
# The core of the CFI unwinder as host programs. "make check" runs the tests, and
# "make fuzzers" builds two programs for libFuzzer.

O ?= .
CLANG ?= clang
root := ../../..
cficheck := $(root)/tools/unwind/cficheck
vpath %.c $(root)/kernel/unwind

sanitize := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
CFLAGS ?= $(sanitize)
common := -Wall -fno-strict-aliasing -DCONFIG_STACK_UNWIND
common += -I$(root)/tools/include -I$(root)/kernel/unwind
override CFLAGS += -Iinclude $(common)

core := eh_frame rows rule fdes intern search table verified expr step walk machine
tests := test_main assembler test_records test_rows test_table test_expr test_step
tests += test_fuzz fuzz_core
headers := $(wildcard *.h include/*/*.h $(root)/kernel/unwind/*.h \
		      $(root)/include/linux/unwind*.h)

all: $(O)/unwind-dump $(O)/unwind-test

check: $(O)/unwind-test
	$(O)/unwind-test

fuzzers: $(O)/fuzz-core $(O)/fuzz-cficheck

$(O)/unwind-dump: $(patsubst %,$(O)/%.o,dump input $(core))
	$(CC) $(CFLAGS) -o $@ $^ -lelf

$(O)/unwind-walks: $(addsuffix .c,walks input $(core)) $(headers)
	$(CC) -O2 -Iinclude $(common) -o $@ $(filter %.c,$^) -lelf

$(O)/unwind-test: $(patsubst %,$(O)/%.o,$(tests) $(core))
	$(CC) $(CFLAGS) -o $@ $^

$(O)/decode-insns: decode_insns.c $(addprefix $(cficheck)/,encoding.c arm64.c mips.c) \
		   $(wildcard $(cficheck)/*.h) $(headers)
	$(CC) $(sanitize) -I$(cficheck) -I$(cficheck)/include $(common) \
		-idirafter $(root)/include -o $@ $(filter %.c,$^)

$(O)/%.o: %.c $(headers)
	$(CC) $(CFLAGS) -c -o $@ $<

$(O)/fuzz-core: $(addsuffix .c,fuzz_core $(core)) $(headers)
	$(CLANG) $(sanitize) -fsanitize=fuzzer -Iinclude $(common) -o $@ $(filter %.c,$^)

$(O)/fuzz-cficheck: fuzz_cficheck.c $(filter-out %/main.c,$(wildcard $(cficheck)/*.[ch])) $(headers)
	$(CLANG) $(sanitize) -fsanitize=fuzzer -I$(cficheck) -I$(cficheck)/include $(common) \
		-idirafter $(root)/include -o $@ $(filter %.c,$^) -lelf

clean:
	$(RM) $(O)/*.o $(addprefix $(O)/,unwind-dump unwind-test unwind-walks fuzz-core fuzz-cficheck)
	$(RM) $(O)/decode-insns

.PHONY: all check fuzzers clean
