"""What a worker does with a claimed task. `run` is the way in."""
