"""The sampler: plans for its Markov chains, and rounds of trials with their statistics."""
