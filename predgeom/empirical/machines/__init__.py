"""Learning a machine from a sequence of symbols. Start at ``causal_states``."""
