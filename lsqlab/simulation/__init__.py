"""Random streams, noise, repetitions in blocks, and the measures that summarise them."""
