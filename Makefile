# `make` builds build/kerf, build/libkerf.so and build/libkerf.a, and installs nothing.
BUILD ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
PYTHON ?= $(firstword $(wildcard .venv/bin/python) python3)
SONAME := libkerf.so.0
# Where ./setup put NVRTC, on a machine without the CUDA toolkit.
CUDA_HOME ?= $(abspath $(wildcard .venv/lib/python3*/site-packages/nvidia/cu13))
export CUDA_HOME

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
LANGUAGE := -std=c11 -D_GNU_SOURCE -I.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -Wno-format-truncation $(if $(WERROR),-Werror) \
          $(CPPFLAGS) $(CFLAGS) -fPIC -fvisibility=hidden -pthread -MMD -MP
LIBRARY_LIBS := -lsqlite3 -lcjson -lxxhash -lm -ldl -pthread
CLI_LIBS := -l:libstb.a -lz -fopenmp $(LIBRARY_LIBS)

sources = $(sort $(wildcard $(addsuffix /*.c,$1) $(addsuffix /*/*.c,$1)))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)
LIBRARY_SOURCES := $(call sources,base db $(addprefix tuner/,space backend compile plan lookup api))
CLI_SOURCES := $(call sources,cli kernels $(addprefix tuner/,search measure tune executor worker formats report images draft check tune_api))
LIBRARY_FILES := $(sort $(wildcard spaces/*.json kernels/*.cl kernels/*.clh \
                                   tuner/measure/*.cl tuner/measure/*.clh tuner/compile/headers/*))
CLI_FILES := $(sort $(wildcard $(addprefix */report/*.,html css js)))
LIBRARY_OBJECTS := $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/obj/EMBEDDED_FILES.o
CLI_OBJECTS := $(call objects,$(CLI_SOURCES)) $(BUILD)/obj/REPORT_FILES.o

.PHONY: all demo bench clean
.DELETE_ON_ERROR:
all: $(BUILD)/kerf $(BUILD)/libkerf.so $(BUILD)/libkerf.a

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

# The C references are also the CPU side of `kerf bench`; the search's model is dense arithmetic.
$(BUILD)/obj/kernels/%.o: COMPILE += -O3 -fopenmp -ffp-contract=fast -fno-math-errno
$(BUILD)/obj/tuner/search/%.o: COMPILE += -O3 -fno-math-errno -fno-trapping-math
$(BUILD)/obj/cli/worker_tools.o: COMPILE += -fopenmp

$(BUILD)/EMBEDDED_FILES.c: $(LIBRARY_FILES)
$(BUILD)/REPORT_FILES.c: $(CLI_FILES)
$(BUILD)/EMBEDDED_FILES.c $(BUILD)/REPORT_FILES.c: scripts/embed
	@mkdir -p $(@D)
	sh scripts/embed $(basename $(@F)) $(sort $(filter-out scripts/embed,$^)) > $@

$(BUILD)/obj/%_FILES.o: $(BUILD)/%_FILES.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/kerf: $(CLI_OBJECTS) $(LIBRARY_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CLI_LIBS) -o $@

$(BUILD)/$(SONAME): $(LIBRARY_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) $^ $(LIBRARY_LIBS) -o $@

$(BUILD)/libkerf.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

# One object with its internal names made local, so that they cannot clash with an application's.
$(BUILD)/libkerf.a: $(LIBRARY_OBJECTS)
	$(CC) -r -nostdlib $^ -o $(BUILD)/obj/libkerf.o
	$(OBJCOPY) --wildcard --keep-global-symbol='kerf_*' $(BUILD)/obj/libkerf.o
	rm -f $@ && $(AR) rcs $@ $(BUILD)/obj/libkerf.o

# Tunes, queries and exports in a database of its own: on the GPU if there is one, else on the CPU.
demo: export KERF_DB = $(BUILD)/demo.db
demo: $(BUILD)/kerf
	$(BUILD)/kerf devices
	$(BUILD)/kerf tune gaussian --size 1280x720 --budget 20s
	$(BUILD)/kerf query gaussian --size 1920x1080
	$(BUILD)/kerf export --format markdown

# One after another, since each needs the machine to itself. docs/benchmarks.md describes them.
bench: all
	status=0; for part in peers tuning library search store; do \
	    $(MAKE) --no-print-directory bench-$$part || status=1; done; exit $$status

clean:
	rm -rf $(BUILD)

include $(wildcard make/*.mk)
-include $(LIBRARY_OBJECTS:.o=.d) $(CLI_OBJECTS:.o=.d)
