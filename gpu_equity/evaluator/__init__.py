"""WinHoldem's pokerval: its plain definition, a NumPy reference, and the kernels' lookup tables."""
