"""Where runs are made: on this machine, on a cluster, or not at all, because a journal has them."""
