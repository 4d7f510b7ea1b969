"""The parts of pathcomb that run in the user's interpreter."""
