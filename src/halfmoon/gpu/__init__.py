"""Sweeps on an NVIDIA GPU. Each thread trains one network, whose weights stay in its registers.

formulas   a thread's arithmetic: the textbook's back-propagation and the CPU's update rules, in NumPy
cuda       traces those into a kernel, and runs it; the only module that imports CUDA
solver     networks on the card, as the driver sees them
"""
