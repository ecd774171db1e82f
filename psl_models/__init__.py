"""The PSL programs that ship with dualdiv."""
