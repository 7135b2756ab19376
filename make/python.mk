# The Python package, installed into $(BUILD)/site for the tests.
.PHONY: python
python: all
	KERF_BUILD=$(BUILD) PATH="$(dir $(abspath $(PYTHON))):$$PATH" $(PYTHON) -m pip install --quiet \
	    --no-build-isolation --no-deps --upgrade --target $(BUILD)/site .

# It needs an NVIDIA GPU, CuPy and PyTorch.
.PHONY: bench-python
bench-python: python
	PYTHONPATH=$(BUILD)/site $(PYTHON) tests/bench/python_calls.py
