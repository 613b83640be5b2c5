"""One module for each problem family, or for families that share their kernels."""
