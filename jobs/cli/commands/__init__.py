"""The commands, in one file for each subject."""
