"""What Heat's API lacks: saved plans, protection, drift, explanations, imports, moves and takeovers."""
