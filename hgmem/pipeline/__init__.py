"""Where the stages meet: the jobs behind `Memory`'s methods."""
