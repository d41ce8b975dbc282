# SPDX-License-Identifier: GPL-2.0
# The core of the CFI unwinder as host programs. "make check" runs the tests, and
# "make fuzzers" builds two programs for libFuzzer.

O ?= .
CLANG ?= clang
root := ../../..
cfi := $(root)/kernel/unwind/cfi
cficheck := $(root)/tools/unwind/cficheck
vpath %.c $(addprefix $(cfi)/,dwarf compile table walk) $(cficheck)

sanitize := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
# As an x86 kernel is built, for the programs that are measured.
optimize := -O2 -fno-strict-overflow -fno-delete-null-pointer-checks -DMODEL_OF_X86
CFLAGS ?= $(sanitize)
common := -Wall -fno-strict-aliasing -DCONFIG_STACK_UNWIND
common += -I$(root)/tools/unwind/include -I$(root)/tools/include -I$(cfi)
override CFLAGS += -Iinclude $(common)

compiler := eh_frame rows lower set collect steps map pack write lookup
core := $(compiler) expr step fast machine oracle
tests := test_main assembler test_records test_rows test_table test_expr test_step
tests += test_fuzz fuzz_core
headers := $(wildcard *.h include/*/*.h $(cfi)/*/*.h $(root)/tools/unwind/include/*/*.h \
		      $(root)/include/linux/unwind*.h)

all: $(O)/unwind-dump $(O)/unwind-test

check: $(O)/unwind-test
	$(O)/unwind-test

fuzzers: $(O)/fuzz-core $(O)/fuzz-cficheck

$(O)/unwind-dump: $(patsubst %,$(O)/%.o,dump input targets $(core))
	$(CC) $(CFLAGS) -o $@ $^ -lelf

$(O)/unwind-walks: $(addsuffix .c,walks stacks input targets $(core)) $(headers)
	$(CC) $(optimize) -Iinclude $(common) -o $@ $(filter %.c,$^) -lelf

$(O)/orc.o: orc.c $(root)/arch/x86/kernel/unwind_orc.c $(headers)
	$(CC) $(optimize) -Wall -Wno-unused -fno-strict-aliasing -I$(root)/tools/unwind/include \
		-I$(root)/tools/include -idirafter $(root)/include \
		-idirafter $(root)/arch/x86/include -c -o $@ $<

$(O)/unwind-times: $(addsuffix .c,times stacks input targets $(core)) $(O)/orc.o $(headers)
	$(CC) $(optimize) -mclflushopt -Iinclude $(common) -o $@ $(filter %.c %.o,$^) -lelf

$(O)/unwind-test: $(patsubst %,$(O)/%.o,$(tests) $(core))
	$(CC) $(CFLAGS) -o $@ $^

$(O)/decode-insns: decode_insns.c $(addprefix $(cficheck)/,encoding.c arm64.c mips.c) \
		   $(wildcard $(cficheck)/*.h) $(headers)
	$(CC) $(sanitize) -I$(cficheck) $(common) -idirafter $(root)/include -o $@ $(filter %.c,$^)

$(O)/%.o: %.c $(headers)
	$(CC) $(CFLAGS) -c -o $@ $<

$(O)/fuzz-core: $(addsuffix .c,fuzz_core $(core)) $(headers)
	$(CLANG) $(sanitize) -fsanitize=fuzzer -Iinclude $(common) -o $@ $(filter %.c,$^)

$(O)/fuzz-cficheck: $(addsuffix .c,fuzz_cficheck $(compiler)) $(headers) \
		    $(filter-out %/main.c,$(wildcard $(cficheck)/*.[ch]))
	$(CLANG) $(sanitize) -fsanitize=fuzzer -I$(cficheck) $(common) \
		-idirafter $(root)/include -o $@ $(filter %.c,$^) -lelf

clean:
	$(RM) $(O)/*.o $(addprefix $(O)/,unwind-dump unwind-test unwind-walks unwind-times)
	$(RM) $(addprefix $(O)/,decode-insns fuzz-core fuzz-cficheck)

.PHONY: all check fuzzers clean
