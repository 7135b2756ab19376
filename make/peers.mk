# The tuned built-ins beside NPP, CUB, cuDNN and the device's limits. Needs an NVIDIA GPU, nvcc, PyTorch
# and OpenCV. It measures the kerf that `make` last built, so a build can be copied to a GPU machine.
#     make bench-peers PEERS='conv2d --suite-seconds 60'
NVCC ?= nvcc
NVCC_FLAGS ?= -arch=native
PEER_LIBRARIES := $(patsubst %,$(BUILD)/peers/%.so,timer cub npp)

.PHONY: bench-peers

$(BUILD)/peers/npp.so: PEER_LIBS := -lnppif -lnppc
$(BUILD)/peers/%.so: tests/bench/peers/%.cu
	@mkdir -p $(@D)
	$(NVCC) $(NVCC_FLAGS) -O2 -shared -Xcompiler -fPIC $< $(PEER_LIBS) -o $@

# A peer that does not build costs only its own rows.
bench-peers:
	-$(MAKE) --no-print-directory -k -j3 $(PEER_LIBRARIES)
	$(PYTHON) tests/bench/peers --build $(BUILD) $(PEERS)
