"""Everything that a build learns."""
