# Tests against a single-node Slurm. Needs root, slurmctld, slurmd, slurm-client and munge.
# The namespaces give it a loopback interface of its own, and end every daemon with the tests.
# Slurm resolves no address while 127.0.0.1 is the only one, hence the second.
.PHONY: test-slurm
test-slurm: $(BUILD)/kerf
	unshare --net --pid --mount-proc --kill-child sh -c \
	    'ip link set lo up && ip address add 127.0.0.2/8 dev lo && $(PYTEST) tests/slurm'
