"""What a stack does: the language, the planner, the life cycle and the coordinator."""
