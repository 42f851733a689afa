"""Areas of interest: their shapes, where they lie, their figures, and comparing those."""
