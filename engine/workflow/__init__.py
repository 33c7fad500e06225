"""What Heat's API lacks: plans, protection, drift, explanations, imports, moves and takeovers."""
