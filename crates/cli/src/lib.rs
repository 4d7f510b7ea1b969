//! The pathcomb command.
