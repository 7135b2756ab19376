# `make` builds the command, its worker and both libraries under build/, and installs nothing.
BUILD ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
NM ?= nm
PYTHON ?= $(firstword $(wildcard .venv/bin/python) python3)
ABI := 0
# Where ./setup put NVRTC, on a machine without the CUDA toolkit.
CUDA_HOME ?= $(abspath $(wildcard .venv/lib/python3*/site-packages/nvidia/cu13))
export CUDA_HOME
# For what follows ./setup. It looks for Python and CUDA afresh.
MAKE_ON_ALL_CORES = $(if $(CUDA_HOME),,env -u CUDA_HOME) $(MAKE) --no-print-directory \
                    $(if $(findstring -j,$(MAKEFLAGS)),,-j$$(nproc))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
LANGUAGE := -std=c11 -D_GNU_SOURCE -I.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -Wno-format-truncation $(if $(WERROR),-Werror) \
          $(CPPFLAGS) $(CFLAGS) -fPIC -fvisibility=hidden -pthread -MMD -MP
LIBRARY_LIBS := -lsqlite3 -lcjson -lxxhash -lm -ldl -pthread
IMAGE_LIBS := -lpng -ljpeg -ltiff
TUNE_LIBS := $(IMAGE_LIBS) -l:libsupc++.a -lz $(LIBRARY_LIBS)
WORKER_LIBS := -fopenmp $(TUNE_LIBS)

sources = $(sort $(wildcard $(addsuffix /*.c,$1) $(addsuffix /*/*.c,$1)))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)
LIBRARY_SOURCES := $(call sources,base db $(addprefix tuner/,space backend compile plan lookup api))
TUNE_FOLDERS := search tune executor workload bench formats report images networks draft capture tune_api
TUNE_SOURCES := $(call sources,$(addprefix tuner/,$(TUNE_FOLDERS))) \
                tuner/measure/results.c tuner/check/constant_arrays.c
WORKER_SOURCES := $(filter-out $(TUNE_SOURCES),$(call sources,kernels $(addprefix tuner/,check measure worker)))
CLI_SOURCES := $(call sources,cli)
LIBRARY_FILES := $(sort $(wildcard spaces/*.json kernels/*.cl kernels/*.clh \
                                   tuner/measure/*.cl tuner/measure/*.clh tuner/compile/headers/*))
REPORT_FILES := $(sort $(wildcard $(addprefix tuner/report/*.,html css js)))
LIBRARY_OBJECTS := $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/obj/EMBEDDED_FILES.o
TUNE_OBJECTS := $(call objects,$(TUNE_SOURCES)) $(BUILD)/obj/REPORT_FILES.o
WORKER_OBJECTS := $(call objects,$(WORKER_SOURCES))
CAPTURE_SOURCES := $(call sources,capture) $(addprefix base/,arena.c error.c map.c text.c)
CAPTURE_OBJECTS := $(CAPTURE_SOURCES:%.c=$(BUILD)/preloaded/%.o)
CLI_OBJECTS := $(call objects,$(CLI_SOURCES))
LIBRARIES := libkerf libkerf-tune

.PHONY: all demo bench clean
.DELETE_ON_ERROR:
all: $(BUILD)/kerf $(LIBRARIES:%=$(BUILD)/%.so) $(LIBRARIES:%=$(BUILD)/%.a)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

# The C references are also the CPU side of `kerf bench`; the search's model is dense arithmetic.
$(BUILD)/obj/kernels/%.o: COMPILE += -O3 -fopenmp -ffp-contract=fast -fno-math-errno
$(BUILD)/obj/tuner/search/%.o: COMPILE += -O3 -fno-math-errno -fno-trapping-math
$(BUILD)/obj/tuner/worker/tools.o: COMPILE += -fopenmp

$(BUILD)/EMBEDDED_FILES.c: $(LIBRARY_FILES)
$(BUILD)/REPORT_FILES.c: $(REPORT_FILES)
$(BUILD)/EMBEDDED_FILES.c $(BUILD)/REPORT_FILES.c: scripts/embed
	@mkdir -p $(@D)
	sh scripts/embed $(basename $(@F)) $(sort $(filter-out scripts/embed,$^)) > $@

$(BUILD)/obj/%_FILES.o: $(BUILD)/%_FILES.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

# Each library is one object with its internal names made local, so that they cannot clash with an
# application's. libkerf-tune has a copy of libkerf's code, so neither needs the other.
$(BUILD)/obj/libkerf.o: $(LIBRARY_OBJECTS)
	$(CC) -r -nostdlib $^ -o $@
	$(OBJCOPY) --wildcard --keep-global-symbol='kerf_*' $@

$(BUILD)/obj/libkerf-tune.o: $(TUNE_OBJECTS) $(LIBRARY_OBJECTS) | $(BUILD)/obj/libkerf.o
	$(CC) -r -nostdlib $^ -o $@
	$(NM) --extern-only --defined-only --just-symbols $(BUILD)/obj/libkerf.o > $@.local
	$(OBJCOPY) --wildcard --keep-global-symbol='kerf_*' --localize-symbols=$@.local $@

$(LIBRARIES:%=$(BUILD)/%.a): $(BUILD)/%.a: $(BUILD)/obj/%.o
	rm -f $@ && $(AR) rcs $@ $<

LINK_LIBRARY = $(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F) -Wl,--exclude-libs,ALL \
               $< $(if $(findstring tune,$(@F)),$(TUNE_LIBS),$(LIBRARY_LIBS)) -o $@
$(LIBRARIES:%=$(BUILD)/%.so.$(ABI)): $(BUILD)/%.so.$(ABI): $(BUILD)/obj/%.o
	$(LINK_LIBRARY)

$(LIBRARIES:%=$(BUILD)/%.so): %: %.$(ABI)
	ln -sf $(<F) $@

# For the worker, tests and benchmarks: each takes only what it reaches.
$(BUILD)/internals.a: $(filter-out %/main.o,$(TUNE_OBJECTS) $(LIBRARY_OBJECTS) $(WORKER_OBJECTS))
	rm -f $@ && $(AR) qcsT $@ $^

# It is loaded into other programs, so it needs nothing but the C library. -O2 ends its dlsym() in
# the jump that that needs.
$(BUILD)/preloaded/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -O2 -fno-sanitize=all -c $< -o $@

$(BUILD)/libkerf-capture.so: $(CAPTURE_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -fno-sanitize=all -shared -Wl,-z,defs,-z,nodelete $^ -lm -ldl -pthread -o $@

WORKER_INPUTS := $(BUILD)/obj/tuner/worker/main.o $(BUILD)/internals.a
$(BUILD)/kerf-worker: $(WORKER_INPUTS) | $(BUILD)/libkerf-capture.so
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(WORKER_LIBS) -o $@

# The command can reach no more of the libraries than any application can.
CLI_INPUTS := $(CLI_OBJECTS) $(call objects,$(call sources,base)) $(LIBRARIES:%=$(BUILD)/%.a)
$(BUILD)/kerf: $(CLI_INPUTS) | $(BUILD)/kerf-worker
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TUNE_LIBS) -o $@

# Tunes, queries and exports in a database of its own: on the GPU if there is one, else on the CPU.
demo: export KERF_DB = $(BUILD)/demo.db
demo:
	./setup --minimal
	+$(MAKE_ON_ALL_CORES) $(BUILD)/kerf
	$(BUILD)/kerf devices
	$(BUILD)/kerf tune gaussian --size 1280x720 --budget 20s
	$(BUILD)/kerf query gaussian --size 1920x1080
	$(BUILD)/kerf export --format markdown

# One after another, since each needs the machine to itself. docs/benchmarks.md describes them.
bench: all
	status=0; for part in peers tuning library gate python capture mutants search store; do \
	    $(MAKE) --no-print-directory bench-$$part || status=1; done; exit $$status

clean:
	rm -rf $(BUILD)

include $(wildcard make/*.mk)
-include $(patsubst %.o,%.d,$(LIBRARY_OBJECTS) $(TUNE_OBJECTS) $(WORKER_OBJECTS) $(CLI_OBJECTS) $(CAPTURE_OBJECTS))
