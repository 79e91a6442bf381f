"""Reading the constraints that a statement lists, as Python expressions over the names of its inputs."""
