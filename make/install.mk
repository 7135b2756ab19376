# install, uninstall and dist. docs/installing.md describes the variables.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
READELF ?= readelf
# A kerf that runs on this machine: the manual page is made from its --help.
HELP_KERF ?= $(BUILD)/kerf
VERSION := $(shell sed -n 's/^.define KERF_VERSION "\(.*\)"/\1/p' tuner/kerf.h)
DIST_NAME = kerf-$(VERSION)-$(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
DIST := $(BUILD)/dist

.PHONY: install uninstall dist

# Folders travel in the environment, where no character in them needs quoting.
install uninstall: export KERF_PREFIX = $(PREFIX)
install uninstall: export KERF_LIBDIR = $(LIBDIR)
INSTALLER = VERSION=$(VERSION) ABI=$(ABI) LIBS='$(LIBRARY_LIBS)' TUNE_LIBS='$(TUNE_LIBS)' \
            HELP_KERF='$(HELP_KERF)' sh packaging/install.sh

install: all
	$(INSTALLER) install $(BUILD)

uninstall:
	$(INSTALLER) uninstall $(BUILD)

# Unlike a RUNPATH, an RPATH serves the libraries' own dependencies too.
FIND_IN := -Wl,--disable-new-dtags,-rpath,

# Linked again, to find lib/kerf wherever the tree is unpacked. The linker lists what it used.
$(DIST)/kerf: $(CLI_INPUTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TUNE_LIBS) $(FIND_IN)'$$ORIGIN/../lib/kerf' -o $@

$(DIST)/kerf-worker: $(WORKER_INPUTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(WORKER_LIBS) $(FIND_IN)'$$ORIGIN' -Wl,--trace -o $@ > $@.inputs

$(LIBRARIES:%=$(DIST)/%.so.$(ABI)): $(DIST)/%.so.$(ABI): $(BUILD)/obj/%.o
	@mkdir -p $(@D)
	$(LINK_LIBRARY) $(FIND_IN)'$$ORIGIN/kerf'

$(addprefix $(DIST)/,libkerf-capture.so $(LIBRARIES:=.a)): $(DIST)/%: $(BUILD)/%
	@mkdir -p $(@D)
	cp $< $@

dist: $(BUILD)/kerf $(addprefix $(DIST)/,kerf kerf-worker libkerf-capture.so $(LIBRARIES:=.so.$(ABI)) $(LIBRARIES:=.a))
	rm -rf $(DIST)/$(DIST_NAME)
	DESTDIR=$(DIST) KERF_PREFIX=/$(DIST_NAME) KERF_LIBDIR=/$(DIST_NAME)/lib $(INSTALLER) install $(DIST)
	READELF=$(READELF) sh packaging/bundle.sh $(DIST)/$(DIST_NAME) < $(DIST)/kerf-worker.inputs
	tar -C $(DIST) --owner=0 --group=0 --mode=go+rX -czf $(BUILD)/$(DIST_NAME).tar.gz $(DIST_NAME)
