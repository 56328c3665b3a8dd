# What a build for GPUs needs besides environment.yml. See docs/installing.md.
# CUDA 12, since CUDA 13 needs driver 580 or later, which many clusters lack.
name: tutti
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-version=12.9
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-nvtx-dev
  - libcublas-dev
  - libcufft-dev
  - cudnn=9
  - nccl
