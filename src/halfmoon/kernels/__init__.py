"""All compiled code. Only arrays, numbers and named tuples cross this package's edge.

jit, compiler         how Numba compiles the kernels, and keeps them
symbols, tiles        how Python becomes vector code
native                this processor, and machine code without Numba
simd, machine         the instructions that kernels use
layout, rows          where the weights and the data lie in memory
chance                starting weights and the order of the rows
neurons, updates      activations and losses; the optimizers' rules
dropout               inputs and neurons that are silenced while a batch learns
plug_ins              activations that are compiled apart: a user's own, and those whose slope needs the net input
by_neuron             back-propagation of one row: the lanes of a vector hold neurons
by_row, products      back-propagation of a batch: the lanes hold rows
by_network            back-propagation of many networks: the lanes hold networks
team                  several threads on one batch
job, stopping         what is being trained, and when it stops
descent               the loop over epochs
prediction            the forward pass alone
plain_prediction      the same bits without Numba, for a small job
derivatives           gradients and Jacobians for the second-order optimizers
lapack                Cholesky factors that release the GIL
perceptron            the perceptron's own rule
free_run              a network that is fed its own outputs, and that run's Jacobian
"""
